import "./plan.css";

import type { PlanOutline } from "../api/types";
import { ACTIONS, countsInWords } from "./words";

export function Counts({ plan }: { plan: PlanOutline }) {
  const parts = [
    [ACTIONS.create, plan.add],
    [ACTIONS.update, plan.change],
    [ACTIONS.delete, plan.destroy],
  ] as const;
  return (
    <span className="counts" role="img" aria-label={countsInWords(plan)} title={countsInWords(plan)}>
      {parts.map(([{ sign, tone }, amount]) => (
        <span key={sign} className={amount > 0 ? `tone-${tone}` : "muted"}>
          {sign}
          {amount}
        </span>
      ))}
    </span>
  );
}

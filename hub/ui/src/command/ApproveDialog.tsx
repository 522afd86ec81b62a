import "./command.css";

import { useEffect, useId, useRef } from "react";

import type { LayerName, PlanOutline } from "../api/types";
import { countsInWords } from "../plan/words";
import { Facts } from "../widgets/Facts";
import { Notice } from "../widgets/Notice";
import { count, inOrder, shortHash } from "../widgets/text";
import type { WaitingPlan } from "./useReview";

interface Props {
  layer: LayerName;
  /** The plan that was on screen when the dialog opened. */
  plan: WaitingPlan;
  /** The plan that waits now. */
  current: PlanOutline | undefined;
  onApprove: (plan: PlanOutline) => void;
  onClose: () => void;
}

export function ApproveDialog({ layer, plan, current, onApprove, onClose }: Props) {
  const { outline } = plan;
  const stale = current?.digest !== outline.digest || current.run !== outline.run;
  const title = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    if (!dialog.current?.open) dialog.current?.showModal();
  }, []);
  // Closing it, unlike unmounting it, gives the focus back to the button that opened it.
  const close = () => dialog.current?.close();

  function approve() {
    onApprove(outline);
    close();
  }

  return (
    <dialog ref={dialog} className="card approval" aria-labelledby={title} onClose={onClose}>
      <header>
        <h2 id={title}>Apply this plan?</h2>
      </header>
      {stale && (
        <Notice tone="warning" title="The plan changed">
          This plan is no longer the one that is waiting, so it cannot be approved here. Go back and read the page
          again.
        </Notice>
      )}
      <Facts
        facts={{
          Layer: `${layer.cluster}/${layer.namespace}/${layer.name}`,
          Changes: <strong>{countsInWords(outline)}</strong>,
          Commit: <code>{shortHash(outline.commit)}</code>,
          Digest: <code>{outline.digest}</code>,
        }}
      />
      {outline.destroy > 0 && <Destroys plan={plan} />}
      <div className="card-footer">
        <button className="button" onClick={close}>
          Go back
        </button>
        <button
          className={`button ${outline.destroy > 0 ? "destructive" : "primary"}`}
          disabled={stale}
          onClick={approve}
        >
          Approve and apply
        </button>
      </div>
    </dialog>
  );
}

function Destroys({ plan: { outline, summary } }: { plan: WaitingPlan }) {
  const doomed = summary?.resources.filter(({ action }) => action === "delete" || action === "replace") ?? [];
  const unlisted = outline.destroy - doomed.length;
  return (
    <div className="destroys tone-danger">
      <strong>This destroys {count(outline.destroy, "resource")}</strong>
      <ul>
        {doomed.map(({ address, action }, index) => (
          <li key={index}>
            <code>{inOrder(address)}</code> {action === "replace" && "(replaced)"}
          </li>
        ))}
        {unlisted > 0 && <li>{count(unlisted, "resource")} not listed here</li>}
      </ul>
    </div>
  );
}

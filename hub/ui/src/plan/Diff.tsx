import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

import type { Action, Cause, ResourceChange, Summary } from "../api/types";
import { Path } from "../widgets/Path";
import { count, inOrder } from "../widgets/text";
import { Transition } from "./Transition";
import { ACTIONS, ORIGINS } from "./words";

/** Later resources start folded, which keeps a large plan quick and easy to scan. */
const UNFOLDED = 20;
const ORDER = Object.keys(ACTIONS);

export function Diff({ summary: { resources, outputs, omittedResources, valuesWithheld } }: { summary: Summary }) {
  const sorted = resources.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
  return (
    <div className="diff">
      {valuesWithheld && <p className="muted">This cluster withholds values from the hub.</p>}
      {sorted.length > 0 && (
        <ul aria-label="Resources">
          {sorted.map((resource, index) => (
            <Resource key={index} change={resource} unfolded={index < UNFOLDED} />
          ))}
        </ul>
      )}
      {omittedResources > 0 && (
        <p className="muted">{count(omittedResources, "more resource")} not shown, but included in the counts.</p>
      )}
      {outputs.length > 0 && (
        <ul aria-label="Outputs">
          {outputs.map(({ name, action, before, after }) => (
            <li key={name} className="resource">
              <div className="resource-title">
                <Title action={action} address={`output.${name}`} />
                <Transition before={before} after={after} />
              </div>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function Resource({ change, unfolded }: { change: ResourceChange; unfolded: boolean }) {
  const { action, address, attributes, omittedAttributes, previousAddress, reason } = change;
  // A resource that comes or goes whole says most in its title.
  const whole = action === "create" || action === "delete";
  const [open, setOpen] = useState(unfolded && (!whole || attributes.length <= 12));
  const title = (
    <Title action={action} address={address}>
      {previousAddress && <span className="chip">was {inOrder(previousAddress)}</span>}
      {change.importing && action !== "import" && <span className="chip">imported</span>}
      {reason && <span className="muted">{reason.replace(/^.*_because_/, "").replaceAll("_", " ")}</span>}
      <Origin cause={change.cause} />
    </Title>
  );
  if (attributes.length + omittedAttributes === 0) {
    return (
      <li className="resource">
        <div className="resource-title">{title}</div>
      </li>
    );
  }
  return (
    <li className="resource">
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary className="resource-title">
          <ChevronRight size={16} />
          {title}
        </summary>
        {open && (
          <ul className="attributes">
            {attributes.map(({ path, before, after, cause, forcesReplacement }, index) => (
              <li key={index}>
                <code>
                  <Path text={path} />
                </code>
                <div className="chips">
                  <Transition before={before} after={after} />
                  {!whole && <Origin cause={cause} />}
                  {forcesReplacement && <span className="chip tone-danger">forces replacement</span>}
                </div>
              </li>
            ))}
            {omittedAttributes > 0 && <li className="muted">{count(omittedAttributes, "more attribute")} not shown</li>}
          </ul>
        )}
      </details>
    </li>
  );
}

function Title({ action, address, children }: { action: Action; address: string; children?: ReactNode }) {
  const { label, tone, sign } = ACTIONS[action];
  return (
    <>
      <span className={`action tone-${tone}`}>
        <span aria-hidden>{sign}</span> {label}
      </span>{" "}
      <code className="address">
        <Path text={address} />
      </code>{" "}
      {children}
    </>
  );
}

function Origin({ cause }: { cause: Cause }) {
  return ORIGINS[cause] && <span className={cause === "code" ? "chip" : "chip tone-warning"}>{ORIGINS[cause]}</span>;
}

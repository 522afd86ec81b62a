import type { SyncStatus } from "../api/types";
import { STATUS_ORDER, STATUSES } from "../status/looks";
import { useFilters } from "./useFilters";

export function StatusTiles({ counts }: { counts: Record<SyncStatus, number> }) {
  const { filters, filter } = useFilters();
  const chosen = filters.status?.toLowerCase().split(",") ?? [];
  return (
    <div className="tiles" role="group" aria-label="Filter by status">
      {STATUS_ORDER.map((status) => {
        const { label, tone, hint, icon: Icon } = STATUSES[status];
        const pressed = chosen.includes(status);
        return (
          <button
            key={status}
            className={`tile tone-${counts[status] > 0 ? tone : "neutral"}`}
            aria-pressed={pressed}
            onClick={() => filter({ status: pressed ? chosen.filter((other) => other !== status).join() : status })}
          >
            <span className="tile-label">
              <Icon size={16} />
              {label}
            </span>{" "}
            <span className="tile-count">{counts[status].toLocaleString("en")}</span>{" "}
            <span className="tile-hint">{hint}</span>
          </button>
        );
      })}
    </div>
  );
}

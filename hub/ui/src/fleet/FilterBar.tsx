import { useQuery } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { useEffect, useRef } from "react";

import { STATUS_ORDER, STATUSES } from "../status/looks";
import { clustersQuery } from "./queries";
import { useFilters } from "./useFilters";

export function FilterBar() {
  const { filters, filter, search } = useFilters();
  const clusters = useQuery(clustersQuery).data ?? [];

  // The URL trails the keyboard, so it sets the text only while nobody is typing.
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = filters.q ?? "";
  }, [filters.q]);

  return (
    <div className="filters" role="search">
      <label className="search">
        <Search size={16} />
        <input
          ref={input}
          type="search"
          aria-label="Search layers"
          placeholder="Name, repository or path"
          maxLength={200}
          onChange={(event) => search(event.target.value)}
        />
      </label>
      <Choice
        label="Cluster"
        all="All clusters"
        options={new Map(clusters.map(({ name }) => [name, name]))}
        value={filters.cluster}
        onChange={(cluster) => filter({ cluster })}
      />
      <Choice
        label="Status"
        all="All statuses"
        options={new Map(STATUS_ORDER.map((status) => [status, STATUSES[status].label]))}
        value={filters.status}
        onChange={(status) => filter({ status })}
      />
    </div>
  );
}

interface ChoiceProps {
  label: string;
  all: string;
  options: Map<string, string>;
  value: string | undefined;
  onChange: (value: string) => void;
}

function Choice({ label, all, options, value = "", onChange }: ChoiceProps) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      <option value="">{all}</option>
      {/* A filter from a link must show even if the list lacks it. */}
      {value && !options.has(value) && <option>{value}</option>}
      {[...options].map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

import { render, screen, waitFor, within } from "@testing-library/react";
import { expect, test } from "vitest";

import type { Layer, Tolerated } from "../api/types";
import { FakeHub } from "../testing/hub";
import { button, open, press, WEB } from "../testing/open";
import { known, NOON } from "../testing/samples";
import { ToleratedDrift } from "./ToleratedDrift";

const ROUTE = WEB.slice(1);
const FIGHT = "a.b was put back 3 times, and rival keeps changing it; approve a plan or run `comal unsnooze`";

function hubWith(changes: Partial<Layer>) {
  const hub = new FakeHub();
  hub.report(changes);
  return hub;
}

test("tolerated drift gives both values, the author and the rule, and is folded when there is much", () => {
  const one: Tolerated = { address: "a.b", path: "size", actual: known(6), coded: known(2), rule: "manager keda" };
  const { rerender } = render(
    <ToleratedDrift tolerated={[{ ...one, origin: { witness: "fieldManager", by: "keda" } }, one]} />,
  );
  expect(screen.getAllByRole("listitem").map(({ textContent }) => textContent)).toEqual([
    "a.b.size is 6, and the code says 2 changed by kedaRule: manager keda",
    "a.b.size is 6, and the code says 2 changed outside, by whom is not knownRule: manager keda",
  ]);
  expect(screen.getByRole("list")).toBeVisible();
  rerender(<ToleratedDrift tolerated={Array.from({ length: 6 }, () => one)} />);
  expect(screen.getByText(/6 attributes left in place/)).toBeVisible();
  expect(screen.getByRole("list")).not.toBeVisible();
});

test("after a fight the notice names the opponent, and its button heals again", async () => {
  const hub = hubWith({ drift: { healing: { state: "stopped", message: FIGHT, contested: true } } });
  open(hub, WEB);
  expect(await screen.findByRole("alert")).toHaveTextContent(/Healing has stopped.*rival keeps changing it/);
  await press("Heal again");
  await waitFor(() => expect(hub.posted).toEqual([{ path: `${ROUTE}/unsnooze`, body: null }]));
});

test.each([
  ["after a failed apply", "the apply of run web-2 failed", ["plan", "approve"]],
  ["to someone who may not approve", FIGHT, ["plan"]],
] as const)("healing again is not offered %s", async (_, message, verbs) => {
  const hub = hubWith({ drift: { healing: { state: "stopped", message, contested: message === FIGHT } } });
  hub.verbs = ["view", ...verbs];
  open(hub, WEB);
  await button("Plan");
  expect(screen.getByRole("alert")).toHaveTextContent("Healing has stopped");
  expect(screen.queryByRole("button", { name: "Heal again" })).toBeNull();
});

test("a perpetual diff and a double claim each get a notice, which links to the rival alone", async () => {
  const hub = hubWith({ drift: { perpetual: true }, needs: ["doubleClaim"] });
  const claimants = ["web", "rival"].map((layer) => ({
    cluster: "staging",
    namespace: "default",
    layer,
    address: `a.${layer}`,
  }));
  hub.answers[`${ROUTE}/claims`] = { items: [{ claimants }], next: null };
  open(hub, WEB);
  const rival = await screen.findByRole("link", { name: "staging/default/rival" });
  expect(rival).toHaveAttribute("href", "/layers/staging/default/rival");
  const [perpetual, claim] = screen.getAllByRole("alert");
  expect(perpetual).toHaveTextContent("This change keeps coming back");
  expect(claim).toHaveTextContent(
    /^Another layer manages.*one of them\. staging\/default\/rival has it as a\.rival\.$/,
  );
});

test("the drift card gives what is watched, idle rules, and how each episode stands", async () => {
  const watch = { watched: 3, unwatched: 1, message: "the spoke may not read Secrets" };
  const hub = hubWith({ drift: { watch, idleRules: [{ rule: "manager flux", message: "it matches nothing" }] } });
  const items = [
    { foundAt: NOON, endedAt: null, ending: null, resources: ["a.b"], actors: ["keda"] },
    {
      foundAt: "2027-01-15T11:00:00Z",
      endedAt: "2027-01-15T11:05:00Z",
      ending: "healed",
      resources: ["a.c"],
      actors: [],
    },
  ];
  hub.answers[`${ROUTE}/episodes`] = { items, next: null };
  open(hub, WEB);
  const card = await screen.findByRole("region", { name: "Drift" });
  expect(card).toHaveTextContent("Watching3 of 4 objectsThe spoke may not read Secrets");
  expect(card).toHaveTextContent("Idle rulesmanager fluxIt matches nothing");
  const [latest, earlier] = await within(card).findAllByRole("listitem");
  expect(latest).toHaveTextContent(/^Still drifted.*a\.b, by keda$/);
  expect(earlier).toHaveTextContent(/^Healed after 5m.*a\.c$/);
});

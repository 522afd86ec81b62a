import { screen, waitFor, within } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { expect, test } from "vitest";

import { FakeHub } from "../testing/hub";
import { button, open, press, WEB } from "../testing/open";
import { NOON, outline, run } from "../testing/samples";

const approvalOf = (number: number) => ({ run: `web-${number}`, digest: outline(number).digest });

test.each([
  { purpose: "destroy", options: { destroy: true } },
  { purpose: "oneoff", options: { destroy: true, targets: ["a.b"] } },
] satisfies Parameters<typeof run>[1][])("a $purpose that destroys needs the layer's name typed", async (changes) => {
  const hub = new FakeHub();
  hub.runs = [run(2, changes)];
  open(hub, WEB);
  expect(await screen.findByRole("region", { name: "Destroy web-2" })).toHaveTextContent("This is a destroy");
  expect(screen.getByRole("link", { name: /web-2/ })).toHaveTextContent("Destroy");
  expect(screen.queryByRole("button", { name: "Approve" })).toBeNull();

  await press("Approve this destroy");
  const dialog = screen.getByRole("dialog", { name: "Destroy these resources?" });
  expect(await button("Approve and destroy")).toBeDisabled();
  await userEvent.type(within(dialog).getByRole("textbox"), "web");
  await press("Approve and destroy");
  await waitFor(() => expect(hub.posted.map(({ body }) => body)).toEqual([approvalOf(2)]));
});

test("a one-off waits beside the check, and each button means its own run", async () => {
  const hub = new FakeHub();
  hub.awaitApproval(1);
  hub.runs.unshift(run(2, { purpose: "oneoff", options: { targets: ["a.b"], replace: ["c.d"] } }));
  open(hub, WEB);
  expect(await screen.findByRole("region", { name: "One-off web-2" })).toHaveTextContent("-target=a.b -replace=c.d");
  for (const name of ["Approve", "Approve and apply", "Approve this one-off", "Approve and apply", "Discard"]) {
    await press(name);
  }
  await waitFor(() =>
    expect(hub.posted.map(({ body }) => body)).toEqual([approvalOf(1), approvalOf(2), { run: "web-2" }]),
  );
});

test("a failed layer's waiting plan can be approved, with its caution in sight", async () => {
  const hub = new FakeHub();
  hub.awaitApproval(1, { caution: "the backend changed" });
  hub.report({ status: "failed", plan: outline(1), waitingRun: "web-1" });
  open(hub, WEB);
  expect(await screen.findByRole("alert")).toHaveTextContent("The backend changed");
  await press("Approve");
  expect(screen.getByRole("dialog")).toHaveTextContent("The backend changed");
});

test("an unlock names the lock that was on screen, even if another takes its place", async () => {
  const hub = new FakeHub();
  hub.report({ status: "failed", stateLock: { id: "first", holder: "comal@web-1-apply", createdAt: NOON } });
  open(hub, WEB);
  expect(await screen.findByRole("alert")).toHaveTextContent("comal@web-1-apply");
  await press("Unlock");
  hub.report({ status: "failed", stateLock: { id: "second", holder: "someone at work" } });
  await screen.findByText("someone at work");
  await press("Remove the lock");
  await waitFor(() => expect(hub.posted.map(({ body }) => body)).toEqual([{ lockId: "first" }]));
});

test.each([
  [{}, "Destroy…", "Plan the destroy", "one-off", { destroy: true }],
  [{}, "Suspend…", "Suspend", "suspend", null],
  [{ suspended: true }, "Resume", null, "resume", null],
  [{ drift: { healing: { state: "ready", message: "" } } }, "Snooze healing…", "Snooze", "snooze", { duration: "1h" }],
  [{ drift: { healing: { state: "snoozed", message: "" } } }, "Heal again", null, "unsnooze", null],
  [{ drift: { healing: { state: "stopped", message: "", contested: true } } }, "Heal again", null, "unsnooze", null],
] as const)("with %j, the menu's %s reaches the layer", async (changes, choice, confirmation, route, body) => {
  const hub = new FakeHub();
  hub.report(changes);
  open(hub, WEB);
  await press("More actions");
  await userEvent.click(await screen.findByRole("menuitem", { name: choice }));
  if (confirmation) await press(confirmation);
  await waitFor(() => expect(hub.posted).toMatchObject([{ path: `layers/staging/default/web/${route}`, body }]));
});

test("an inline layer shows no branch and no commit", async () => {
  const hub = new FakeHub();
  hub.runs = [run(1, { commit: "" })];
  hub.report({ repository: "", branch: "", path: "", plan: { ...outline(1), commit: "" } });
  open(hub, WEB);
  await screen.findByRole("list", { name: "Resources" });
  expect(screen.getByRole("region", { name: "Latest plan" })).not.toHaveTextContent("commit");
  expect(screen.getByRole("region", { name: "Details" })).not.toHaveTextContent(/Branch|Path/);
});

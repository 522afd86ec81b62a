import { screen, waitFor, within } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { expect, test } from "vitest";

import { FakeHub, problem } from "../testing/hub";
import { button, open, press } from "../testing/open";
import { cluster, layer, outline } from "../testing/samples";

function fleet() {
  const hub = new FakeHub();
  hub.clusters = [cluster(), cluster({ name: "edge", link: "offline" })];
  hub.layers = [
    layer({ name: "web", status: "drifted", plan: outline(1) }),
    layer({ name: "queue", status: "failed", message: "<b>no such branch</b>" }),
    layer({ name: "dns", cluster: "edge", status: "unknown", plan: outline(1) }),
  ];
  return hub;
}

const listed = () => [...screen.getByRole("table").querySelectorAll("a")].map((link) => link.textContent);
const expectListed = (...names: string[]) =>
  waitFor(() => expect(listed()).toEqual(names.map((name) => `default/${name}`)));

test("each layer has its status in words, and each cluster its link", async () => {
  open(fleet(), "/");
  const row = (name: RegExp) => screen.findByRole("row", { name });
  expect(await row(/web/)).toHaveAccessibleName(/staging.*Drifted.*0 to add, 1 to change, 1 to destroy/);
  expect(await row(/queue/)).toHaveTextContent("Failed<b>no such branch</b>");
  expect(await row(/dns/)).toHaveTextContent("Unknown");
  expect(await row(/dns/)).not.toHaveAccessibleName(/to add/);

  const clusters = await within(screen.getByRole("region", { name: "Clusters" })).findAllByRole("listitem");
  expect(clusters[0]).toHaveTextContent("edgeOffline");
  expect(clusters[1]).toHaveTextContent("stagingOnline");
});

test("a count filters by its status, until it is pressed again", async () => {
  const router = open(fleet(), "/");
  await press(/^Failed 1/);
  await expectListed("queue");
  expect(router.state.location.search).toBe("?status=failed");
  expect(await button(/^Failed 1/)).toBePressed();
  await press(/^Failed 1/);
  await expectListed("web", "queue", "dns");
});

test("filters come from the URL and go back into it", async () => {
  const router = open(fleet(), "/?cluster=staging&q=e");
  await expectListed("web", "queue");
  await userEvent.type(screen.getByRole("searchbox", { name: "Search layers" }), "b");
  await expectListed("web");
  await userEvent.selectOptions(screen.getByRole("combobox", { name: "Status" }), "Synced");
  expect(await screen.findByText("No layers match")).toBeVisible();
  expect(router.state.location.search).toBe("?q=eb&cluster=staging&status=synced");

  await press("Clear filters");
  await expectListed("web", "queue", "dns");
  expect(screen.getByRole("searchbox")).toHaveValue("");
});

test("pages lead both ways, and a new filter starts from the first", async () => {
  const hub = new FakeHub();
  hub.layers = Array.from({ length: 101 }, (_, index) => layer({ name: `n${index}` }));
  const router = open(hub, "/");
  const expectFirst = (name: string) => waitFor(() => expect(listed()[0]).toBe(`default/${name}`));
  for (const [step, first] of [
    ["Next", "n50"],
    ["Next", "n100"],
    ["Previous", "n50"],
  ] as const) {
    await press(step);
    await expectFirst(first);
  }
  await press(/^Synced/);
  expect(router.state.location.search).toBe("?status=synced");
});

test("a slow or failing hub never looks like an empty fleet", async () => {
  const hub = new FakeHub();
  hub.layers = [];
  let fail: (response: Response) => void = () => undefined;
  const slow = new Promise<Response>((resolve) => (fail = resolve));
  hub.intercept = (path) => {
    if (path === "events") return new Promise(() => undefined);
    return path === "layers" ? slow : undefined;
  };
  open(hub, "/");
  await screen.findByText("0 layers in 1 cluster");
  expect(screen.getByText("Loading the layers")).toBeInTheDocument();

  fail(problem(400, "the cursor is damaged"));
  expect(await screen.findByRole("alert")).toHaveTextContent("Cannot load the layersthe cursor is damaged");
  expect(screen.queryByText("No layers yet")).toBeNull();

  hub.intercept = () => undefined;
  await press("Try again");
  expect(await screen.findByText("No layers yet")).toBeVisible();
});

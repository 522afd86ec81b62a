import { screen } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { expect, test } from "vitest";

import { FakeHub, TOKEN } from "../testing/hub";
import { button, open, press, WEB } from "../testing/open";
import { adoptTokenFromUrl, storedToken } from "./token";

async function submit(token: string) {
  await userEvent.click(screen.getByLabelText("Token"));
  await userEvent.paste(token);
  await press("Sign in");
}

test("signing in leads to the page that was asked for, and signing out forgets the token", async () => {
  open(new FakeHub(), WEB, { signedIn: false });
  await submit(`\ufeff${TOKEN} `);
  expect(await screen.findByRole("heading", { name: "web" })).toBeVisible();

  await press("Sign out");
  expect(await button("Sign in")).toBeVisible();
  expect(localStorage).toHaveLength(0);
});

test.each(["wrong", "no header takes ☃"])("the token %j is refused and not kept", async (token) => {
  open(new FakeHub(), "/", { signedIn: false });
  await submit(token);
  expect(await screen.findByRole("alert")).toHaveTextContent("does not accept that token");
  expect(storedToken()).toBeNull();
});

test("a hub that is down is not blamed on the token", async () => {
  const hub = new FakeHub();
  hub.intercept = () => Promise.reject(new TypeError("Failed to fetch"));
  open(hub, "/", { signedIn: false });
  await submit(TOKEN);
  expect(await screen.findByRole("alert")).toHaveTextContent("cannot be reached");
});

test("a token that stops working returns to the form", async () => {
  const hub = new FakeHub();
  open(hub, "/");
  await screen.findByText("Live");
  hub.token = "rotated";
  hub.emit({ kind: "resync" });
  expect(await screen.findByText(/did not accept your token/)).toBeVisible();
  expect(screen.queryByRole("table")).toBeNull();
});

test.each([TOKEN, encodeURIComponent(TOKEN)])("#token=%s signs in and leaves the URL", (token) => {
  window.history.replaceState(null, "", `/?status=failed#token=${token}`);
  adoptTokenFromUrl();
  expect(storedToken()).toBe(TOKEN);
  expect(window.location.href).toBe(`${window.location.origin}/?status=failed`);
});

import "./session.css";

import { useActionState, useState } from "react";

import { api, hasStatus } from "../api/client";
import { Notice } from "../widgets/Notice";
import { parseToken, signIn } from "./token";

const NOT_ACCEPTED = "The hub does not accept that token. Copy it again, whole.";

/** Gives what went wrong, if anything did. */
async function attempt(text: string): Promise<string | null> {
  const token = parseToken(text);
  if (!token) return NOT_ACCEPTED;
  try {
    await api.GET("/api/v1/fleet", { headers: { Authorization: `Bearer ${token}` } });
  } catch (error) {
    return error instanceof Error && !hasStatus(error, 401) ? error.message : NOT_ACCEPTED;
  }
  signIn(token);
  return null;
}

export function SignIn({ rejected }: { rejected: boolean }) {
  const [text, setText] = useState("");
  const [failure, submit, pending] = useActionState(() => attempt(text), null);
  const problem = failure ?? (rejected ? "The hub did not accept your token. Sign in again." : null);
  return (
    <main className="sign-in">
      <title>Sign in · comal</title>
      <form className="card" action={submit}>
        <img src="/favicon.svg" alt="" width="40" height="40" />
        <h1>Sign in to comal</h1>
        {problem && <Notice tone="danger">{problem}</Notice>}
        <label htmlFor="token">Token</label>
        <input
          id="token"
          type="password"
          autoComplete="current-password"
          aria-describedby="token-hint"
          value={text}
          onChange={(event) => setText(event.target.value)}
          required
          autoFocus
        />
        <p id="token-hint" className="muted">
          The first token is in the file <code>admin-token</code>, in the hub’s data folder.
        </p>
        <button className="button primary" disabled={pending}>
          Sign in
        </button>
      </form>
    </main>
  );
}

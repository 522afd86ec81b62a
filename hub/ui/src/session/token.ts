import { useSyncExternalStore } from "react";

const STORAGE_KEY = "comal.token";
const FRAGMENT = "#token=";

export type Session = { token: string } | { token: null; rejected: boolean };

const listeners = new Set<() => void>();
let session = load();

function load(): Session {
  try {
    const token = localStorage.getItem(STORAGE_KEY);
    if (token) return { token };
  } catch {
    // The browser blocks storage, so there is nothing to resume.
  }
  return { token: null, rejected: false };
}

function publish(next: Session) {
  session = next;
  listeners.forEach((listener) => listener());
}

function save(next: Session) {
  try {
    if (next.token === null) localStorage.removeItem(STORAGE_KEY);
    else localStorage.setItem(STORAGE_KEY, next.token);
  } catch {
    // The browser blocks storage, so the session lasts as long as the page.
  }
  publish(next);
}

// Signing in or out in one tab does so in all.
window.addEventListener("storage", (event) => {
  if (event.key === STORAGE_KEY || event.key === null) publish(load());
});

/** Gives the token in pasted text, or null if no header could carry it. */
export function parseToken(text: string): string | null {
  const token = text.trim();
  return /^[!-~]+$/.test(token) ? token : null;
}

export const storedToken = () => session.token;
export const signIn = (token: string) => save({ token });
export const signOut = () => save({ token: null, rejected: false });

/** A late 401 for an earlier token leaves the current one alone. */
export function rejectToken(token: string) {
  if (token === session.token) save({ token: null, rejected: true });
}

/** Signs in from `#token=…`, and keeps it out of the address bar and the back button. */
export function adoptTokenFromUrl() {
  const { hash, pathname, search } = window.location;
  if (!hash.startsWith(FRAGMENT)) return;
  window.history.replaceState(window.history.state, "", pathname + search);
  // URLSearchParams would read a plus as a space.
  const token = parseToken(new URLSearchParams(hash.slice(1).replaceAll("+", "%2B")).get("token") ?? "");
  save(token ? { token } : { token: null, rejected: true });
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useSession(): Session {
  return useSyncExternalStore(subscribe, () => session);
}

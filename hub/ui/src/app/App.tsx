import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useState } from "react";
import type { DataRouter } from "react-router";
import { RouterProvider } from "react-router/dom";

import { isTransient } from "../api/client";
import { SignIn } from "../session/SignIn";
import { useSession } from "../session/token";

export function App({ router }: { router: DataRouter }) {
  const session = useSession();
  // The key gives each token a cache of its own.
  return session.token === null ? (
    <SignIn rejected={session.rejected} />
  ) : (
    <SignedIn key={session.token} router={router} />
  );
}

function SignedIn({ router }: { router: DataRouter }) {
  const [cache] = useState(createCache);
  return (
    <QueryClientProvider client={cache}>
      <RouterProvider router={router} />
    </QueryClientProvider>
  );
}

function createCache() {
  // The hub may be on this machine, so the browser's idea of being offline says nothing about it.
  const networkMode = "always";
  return new QueryClient({
    defaultOptions: {
      queries: {
        networkMode,
        // The event stream says when to fetch again.
        refetchOnWindowFocus: false,
        retry: (failures, error) => failures < 1 && isTransient(error),
      },
      mutations: { networkMode },
    },
  });
}

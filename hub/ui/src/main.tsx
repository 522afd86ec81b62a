import "./app/theme.css";
import "./widgets/widgets.css";

import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter } from "react-router";

import { App } from "./app/App";
import { routes } from "./app/routes";
import { adoptTokenFromUrl } from "./session/token";

// Before the router reads the URL, so that it never holds the token.
adoptTokenFromUrl();
window.addEventListener("hashchange", adoptTokenFromUrl);

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <App router={createBrowserRouter(routes)} />
    </StrictMode>,
  );
}

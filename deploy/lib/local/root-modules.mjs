// node root-modules.mjs CHECKOUT URL FOLDER: prints a repository, then a layer for each root module
// under FOLDER. A root module is a folder of Terraform files that no other one calls, outside `modules`.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { posix } from "node:path";

const [checkout, url, folder] = process.argv.slice(2);

const files = execFileSync("git", ["-C", checkout, "ls-files", "-z"], { encoding: "utf8", maxBuffer: Infinity })
  .split("\0")
  .filter((file) => /\.(tf|tofu)(\.json)?$/.test(file) && !/(^|\/)\./.test(file));

function calledFolders(file) {
  const path = posix.join(checkout, file);
  const code = lstatSync(path).isFile() ? readFileSync(path, "utf8").replace(/^\s*(#|\/\/).*$/gm, "") : "";
  const sources = code.matchAll(/\bsource"?\s*[=:]\s*"(\.\.?\/[^"]*)"/g);
  return [...sources].map(([, source]) => posix.join(posix.dirname(file), source).replace(/\/$/, ""));
}

const called = new Set(files.flatMap(calledFolders));
const roots = [...new Set(files.map((file) => posix.dirname(file)))].filter(
  (path) => `${path}/`.startsWith(folder) && !called.has(path) && !/(^|\/)modules\//.test(path.slice(folder.length)),
);
if (roots.length === 0) {
  console.error("The latest commit has no root module. Files that are not committed do not count.");
  process.exit(1);
}

const slug = (text) =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 48)
    .replace(/^-|-$/g, "") || "root";
const hash = (text) => createHash("sha256").update(text).digest("hex").slice(0, 6);

// A layer's state goes by its name, so the hash keeps a name from ever passing to another folder.
const resource = (kind, label, identity, spec) => ({
  apiVersion: "terraform.comal.dev/v1alpha1",
  kind,
  metadata: { name: `${slug(label)}-${hash(identity)}`, namespace: "default" },
  spec,
});

const repository = resource("TerraformRepository", posix.basename(url, ".git"), url, { repository: { url } });
const layers = roots.map((path) =>
  resource("TerraformLayer", path, `${url}\0${path}`, {
    repository: { name: repository.metadata.name },
    path: path === "." ? "" : path,
    remediationStrategy: { autoApply: false },
  }),
);
console.log(JSON.stringify({ apiVersion: "v1", kind: "List", items: [repository, ...layers] }, null, 2));

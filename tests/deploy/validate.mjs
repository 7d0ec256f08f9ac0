// Prints what is wrong with each resource in the JSON list on standard input.
import { readFileSync } from "node:fs";

const PACKAGES = {
  "keda.sh": "keda",
  "gateway.networking.k8s.io": "gateway-api",
  "monitoring.coreos.com": "prometheus-operator",
};

// The validators pass over a field that they do not know, so this notes which they never read.
function watched(value, path, unread) {
  if (value === null || typeof value !== "object") {
    return value;
  }
  const copy = Array.isArray(value) ? [] : {};
  for (const [key, child] of Object.entries(value)) {
    unread.add(`${path}/${key}`);
    copy[key] = watched(child, `${path}/${key}`, unread);
  }
  return new Proxy(copy, {
    get(target, key) {
      unread.delete(`${path}/${String(key)}`);
      return target[key];
    },
  });
}

for (const resource of JSON.parse(readFileSync(0, "utf8"))) {
  const { apiVersion, kind } = resource;
  const models = await import(
    `@kubernetes-models/${PACKAGES[apiVersion.split("/")[0]]}/${apiVersion}/${kind}`
  );
  const unread = new Set();
  const model = new models[kind](resource);
  model.spec = watched(resource.spec, "/spec", unread);
  try {
    model.validate();
  } catch (error) {
    console.log(`${kind}: ${error.message}`);
  }
  for (const path of unread) {
    console.log(`${kind}: ${path} is unknown`);
  }
}

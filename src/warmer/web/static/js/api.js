// Calls to the server. A failure is an ApiError whose message is fit to show.

export class ApiError extends Error {
  /** `status` is 0 if the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function url(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, each]),
  );
  return `api/${path}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

async function request(address, options) {
  let response;
  try {
    response = await fetch(address, options);
  } catch {
    throw new ApiError("Cannot reach warmer. Check that it is still running.", 0);
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new ApiError(detail ?? `The server failed with status ${response.status}.`, response.status);
}

async function json(address, options) {
  const response = await request(address, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => json(url(path, query));

export const blob = async (path, query) => (await request(url(path, query))).blob();

export const remove = (path, query) => json(url(path, query), { method: "DELETE" });

export const post = (path, body = {}, query = {}) =>
  json(url(path, query), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** What the server offers. It is asked again whenever the view changes. */
export const about = {};

export const refreshAbout = async () => Object.assign(about, await get("about"));

export async function upload(path, file, query = {}) {
  if (file.size > about.max_bytes) {
    const limit = `${about.max_bytes / 2 ** 20} MiB`;
    throw new ApiError(`${file.name} is past the ${limit} that the app takes. Use the command line.`, 413);
  }
  return json(url(`${path}/upload`, { name: file.name, ...query }), { method: "POST", body: file });
}

/** Make `work` run one call at a time, and of the calls that pile up meanwhile only the last. */
export function coalesced(work, onError) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(onError);
    }
    running = false;
  };
}

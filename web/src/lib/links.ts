/** An address from outside, if it is one that a link may point to. */
export function webUrl(text: string | null | undefined) {
  return text && /^https?:\/\//i.test(text) && URL.canParse(text) ? text : undefined;
}

/** Where to go after signing in: a path of ours, whatever the address bar asked for. */
export function localPath(text: string | undefined) {
  if (!text || !URL.canParse(text, location.origin)) return "/";
  const { origin, pathname, search, hash } = new URL(text, location.origin);
  return origin === location.origin && !pathname.startsWith("//") ? pathname + search + hash : "/";
}

export const currentPath = () => location.pathname + location.search + location.hash;

export function download(name: string, contents: Blob) {
  const url = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}

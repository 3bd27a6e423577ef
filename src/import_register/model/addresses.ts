/** Takes the host from a link, and the domain from a mail address. */

export const DOMAIN = /^(?:[\p{L}\d-]{1,63}\.){1,10}[\p{L}\d][\p{L}\d-]{0,62}$/u;

/** A link can carry a secret in every part but its host. Bitwarden joins several with commas. */
export function hostOf(link: string): string | undefined {
  const first = link.split(/,(?=\s*[a-z]+:\/\/)|\s/i, 1)[0];
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(first);
  // A "/" or "#" inside a password would make the user name, or half the password, the host.
  if (/^(?:[^/]*\/\/)?[^/?#@]*:[^/?#@]*[/?#][^@]*@/.test(first.replace("://", "//"))) return;
  const host = URL.parse(hasScheme ? first : `https://${first.split(",", 1)[0]}`)?.hostname;
  return host !== undefined && DOMAIN.test(host) ? host : undefined;
}

export function splitAddress(text: string): { mailbox: string; domain: string } | undefined {
  const [, mailbox, domain] = /^(?:mailto:|[^<@]*<)?([^\s<@]*)@([^\s>@]+)>?$/.exec(text) ?? [];
  return domain && DOMAIN.test(domain) ? { mailbox, domain: domain.toLowerCase() } : undefined;
}

/** The first mail address in a name such as "My connection (sam@tidewater.example)". */
export function addressIn(name: string): string | undefined {
  return name.slice(0, 200).split(/[\s()<>,]+/).find(splitAddress)?.toLowerCase();
}

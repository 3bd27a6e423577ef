/** Tells what the domain of a mail address says about its holder. */

/** Anyone can have an address at these, so Orange Dental does not own orange.fr. */
export const PUBLIC_MAIL = new Set(
  ("gmail googlemail google outlook hotmail live msn yahoo icloud apple me mac aol proton " +
    "protonmail pm hey zoho fastmail gmx web mail email orange free sky virgin bell shaw cox " +
    "frontier spectrum charter comcast att verizon rogers").split(" "),
);

/** The part of a domain that someone registered: "acme" in "mail.acme.co.uk". */
export function registeredLabel(domain: string): string {
  const suffix = /\.(?:(?:com?|org|net|ac|gov|ltd|me|ne|or)\.[a-z]{2}|[^.]+)$/;
  return domain.replace(suffix, "").split(".").at(-1) ?? "";
}

/** Recognises the details that a shared record must not hold. */
import { foldName } from "../../lib/names.ts";

const LABEL_LIMIT = 500;

const SECRET = "(?:pass(?:word|phrase|code)|secret|credential|token|(?:recovery|backup) code|" +
  "(?:api|ssh|gpg|private|secret|access|signing|deploy|recovery|root|master) key)s?";
const SAFE_PLACE = "(?:1password|bitwarden|lastpass|keepass|keychain|vault|safe|drawer|env)";
const IS_KEPT = "(?:(?:is|are|kept|stored|saved|held|lives?) )+(?:in|at|under)";
/** "No secret is kept in the tree" gives nothing away. */
const NOT_DENIED = "(?<!\\b(?:no|not|never) .*)";

/** Each pattern looks for a detail and not for a topic: "Billing and recovery" is a fine label. */
const PRIVATE_DETAILS: Record<string, RegExp[]> = {
  "a mail address": [/[^\s@]@[\p{L}\d-]+(\.[\p{L}\d-]+)*\.\p{L}{2}/u],
  "an absolute path": [
    /(?<![\p{L}\d.*}/-])\/([\w.-]+\/[\w.-]|(home|root|etc|opt|srv|tmp|var)\b)/u,
    /~[\\/]|\b[a-z]:[\\/]|\\\\\w|file:\/\/|\$HOME\b|%USERPROFILE%/i,
  ],
  "a credential": [
    /\b(sk-|[sr]k_(live|test)_|gh[opsu]_|github_pat_|xox[a-z]-)[\w-]{8}/,
    /\bA[KS]IA[A-Z\d]{12}|\bAIza[\w-]{20}|\beyJ[\w-]{10}|-----BEGIN|:\/\/\S+:\S+@/,
    /(?<![A-Za-z\d])((?=\w*\d)(?=\w*[a-z])(?=\w*[A-Z])[A-Za-z\d]{24}|[\da-f]{32}\b)/,
    /(pass(word|wd|phrase)|secret|token|key|\bpin)( ?= ?\S|(:| is) ?\S*\d)/i,
  ],
  "a billing detail": [
    /\b\d{15,16}\b|\b\d{4}([ -])(\d{4}\1\d{4}|\d{6})\1\d{4}|[*\u2022]{4} ?\d{4}/,
    /\b[A-Z]{2}\d\d( ?[A-Z\d]{4}){3}/,
    /\b(card|visa|mastercard|amex|account|sort code)( (end\w*|number|no|in|is))*[.:# ]+\d[\d-]{3}/i,
  ],
  "a phone number": [
    /\+\d[\d ().-]{7,}\d|\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|\b0\d{3,4} \d{3} ?\d{3}/,
  ],
  "a recovery detail": [/\b(recovery|backup|2fa|mfa) (code|key|phrase)s?( is| are)?:? \S*\d/i],
  "the place of a secret": [
    new RegExp(`\\b(${SECRET}|keys?)\\b.{0,30}\\bin ${NOT_DENIED}.{0,20}\\b${SAFE_PLACE}\\b`, "i"),
    new RegExp(`\\b${SECRET} ${IS_KEPT} ${NOT_DENIED}(?!place|use|date|sync|order|least)`, "i"),
    /\b(op|vault):\/\/|\.(ssh|aws|gnupg)[\\/]|\bid_(rsa|ed25519)|\w\.(pem|kdbx)\b/,
  ],
  "a person's name": [
    /\b(Mrs?|Ms|Mx|Miss|Dr|Prof)\.? \p{Lu}|\b[Aa]sk \p{Lu}\p{Ll}/u,
    /\p{Lu}\p{Ll}+['\u2019]s (laptop|desk|computer|machine|phone|account|login)/u,
    /\b([Cc]ontact|([Aa]pproved|[Oo]wned|[Ss]igned( off)?) by) (\p{Lu}\p{Ll}+\b ?){2}/u,
  ],
};

/** What makes a text unfit to share, if anything. No rule can know every name. */
export function privateDetailIn(text: string, names: string[]): string | undefined {
  if (text.length > LABEL_LIMIT) return `more than a label (over ${LABEL_LIMIT} characters)`;
  const words = spacedWords(text);
  const isNamed = names.map(spacedWords).some((name) => /\S \S/.test(name) && words.includes(name));
  if (isNamed) return "a person's name";
  return Object.keys(PRIVATE_DETAILS)
    .find((what) => PRIVATE_DETAILS[what].some((pattern) => pattern.test(text)));
}

/** Folded words, with a space on either side of each. */
function spacedWords(text: string): string {
  return ` ${(text.match(/[\p{L}\p{M}]+/gu) ?? []).map(foldName).join(" ")} `;
}

/** Branches are often called after a person, as in `sam/fix-login`. */
export function shareableBranch(branch: string | null, names: string[]): string | null {
  if (branch === null || /^(main|master|trunk|develop)$/.test(branch)) return branch;
  const parts = names.flatMap((name) => spacedWords(name).split(" ")).filter((part) =>
    part.length > 2
  );
  const isNamed = parts.some((part) => foldName(branch).includes(part));
  return isNamed || privateDetailIn(branch, names) ? "(withheld)" : branch;
}

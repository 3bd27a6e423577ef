/** Recognises passwords, keys and tokens, so that no tool stores or shows one. */
import { isBlank } from "./blanks.ts";
import { isObject } from "./json.ts";
import { foldKey, wordsOfKey } from "./names.ts";
import { onceForEach } from "./text.ts";

const SECRET_WORDS = "pass(?:word|wd|phrase|code)s?|pwd|secret|token|" +
  "(?:api|access|secret|private|encryption)[ _-]?key|(?:recovery|backup)[ _-]?codes?";

const SECRET_KEY = new RegExp(`(?:${SECRET_WORDS}|(?:^|_)(?:pass|pw|pin|totp))$`);

const SECRET_SETTING = new RegExp(
  `(?:${SECRET_WORDS})["'*\`]{0,2} ?[:=][ *]{0,8}["'\`]?([^\\s"'\`]{1,200})["'\`]?( +\\S)?`,
  "gi",
);

/** The forms that the makers document for their private keys and tokens. */
export const SECRET_FORM = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    "\\b(?:AKIA|ASIA)[A-Z0-9]{16}\\b",
    "\\bAIza[\\w-]{35}",
    "\\b(?:gh[pousr]_|github_pat_|glpat-|shpat_|whsec_|GOCSPX-)[\\w-]{20}",
    "\\bnpm_[A-Za-z0-9]{36}",
    "\\b[sr]k_(?:live|test)_\\w{10}",
    "\\bsk-(?:(?:ant|proj)-[\\w-]{16}|[A-Za-z0-9]{20})",
    "\\bxox[abeprs]-[\\w-]{10}",
    "hooks\\.slack\\.com/services/\\w+/\\w+/\\w{16}",
    "\\bSG\\.[\\w-]{22}\\.[\\w-]{43}",
    "\\beyJ[\\w-]{8,500}\\.eyJ[\\w-]{8}",
    "\\bBearer (?=[\\w.~+/-]{0,40}\\d)[\\w.~+/-]{24}",
    "://[^\\s/:@]{1,100}:(?![$<{*]|pass(?:word)?@|[A-Z_]+@)[^\\s/@]{3,100}@",
  ].join("|"),
);

/** What follows "password:" when it says where the secret is kept, or what became of it. */
const POINTER = new RegExp(
  "^(?:(?:in|see|ask|kept|stored|held|saved) |op:|https?:|(?:1password|bitwarden|lastpass|keepass\\w*" +
    "|dashlane|nordpass|keeper|vault|keychain|safe|settings|redacted|hidden|rotated|unchanged|expired" +
    "|monthly|yearly|required|optional|yes|true|false)(?!\\w))",
  "i",
);

/** A variable, a look-up in code, or a mask. */
const STAND_IN =
  /^(?:[<{[(%*\u2022]|\$\{?[A-Z_]+\b|[A-Z_]+\W*$|[\w.]*(?:env|ENV|secrets)[\w.]*(?:[[(]|\.\w))/;

/** The name of a variable, as in `$api_key`, `$(pass show x)` or `config.token`. */
const VARIABLE_NAME =
  /^(?:\$[{(]|\$env:|\$[a-z_]*(?:_[a-z]+|key|token|secret|pass(?:word)?|pwd?)\W*$|[a-z_.]*[a-z][_.](?:key|token|secret|password)\W*$)/i;

/** Words that tell the reader to put a secret here, as in "your-api-key-here" or "changeme". */
function isPrompt(value: string): boolean {
  const words = wordsOfKey(value);
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  if (/^(?:change|replace)[_-]?(?:me|this)\W*$/i.test(value)) return true;
  return !/\d/.test(value) && has(/^(?:your|here|example|placeholder|insert|paste|enter|put)$/) &&
    has(/^(?:(?:api)?key|token|secret|pass(?:word|phrase)?|value)$/);
}

function isStandIn(value: string): boolean {
  return STAND_IN.test(value) || VARIABLE_NAME.test(value) || isPrompt(value);
}

/** "Token: expired" is prose. A value mixes letters and digits, or is the one word after "Password:". */
export function holdsSecret(text: string): boolean {
  if (SECRET_FORM.test(text)) return true;
  if (text.search(SECRET_SETTING) < 0) return false;
  return text.matchAll(SECRET_SETTING).some(([setting, value, more]) => {
    if (isBlank(value) || POINTER.test(value) || isStandIn(value)) return false;
    const isMixed = /[a-z]\d|\d[a-z]/i.test(value);
    if (more) return isMixed && value.length > 6;
    return isMixed || value.length > 15 || /^(p|secret)|=/i.test(setting);
  });
}

/** What a key is, by itself: a secret, the name of one, or neither. */
function kindOfKey(key: string): "secret" | "name" | "other" {
  if (holdsSecret(key)) return "secret";
  return SECRET_KEY.test(foldKey(key)) ? "name" : "other";
}

function isFilledIn(value: unknown): boolean {
  if (typeof value !== "string") return typeof value === "number";
  return !isBlank(value) && !POINTER.test(value) && !isPrompt(value);
}

/** Every place in a JSON value that holds a secret. */
export function secretPaths(whole: unknown): string[] {
  const paths: string[] = [];
  const kindOf = onceForEach(kindOfKey);
  const isSecret = onceForEach(holdsSecret);
  const trail: (string | number)[] = [];
  const note = (): void => {
    const steps = trail.map((step) => typeof step === "number" ? `[${step}]` : `.${step}`).join("");
    paths.push(steps.replace(/^\./, ""));
  };
  const searchMember = (value: unknown, step: string | number): void => {
    const kind = typeof step === "string" ? kindOf(step) : "other";
    if (kind === "secret") return note(); // The path must not repeat the key.
    trail.push(step);
    if (kind === "name" && [value].flat().some(isFilledIn)) note();
    else search(value);
    trail.pop();
  };
  const search = (value: unknown): void => {
    if (typeof value === "string" && isSecret(value)) note();
    else if (Array.isArray(value)) value.forEach(searchMember);
    else if (isObject(value)) Object.keys(value).forEach((key) => searchMember(value[key], key));
  };
  search(whole);
  return paths;
}

/** Finds the off switches that the owner could not reach. */
import { CLIENT, isJob, isStore, type Register, type System } from "../model/register.ts";
import { foldedWords } from "../model/wording.ts";

/** The systems that an off switch is in, or may be in, and that the owner cannot sign in to. */
export interface Lockout {
  positions: number[];
  /** The off switch names the system as its place. Otherwise it is a guess from what the job needs. */
  isCertain: boolean;
}

/** A name of more words than this is not looked for in an off switch. */
const MAX_NAME_WORDS = 6;

/** Signing in alone takes an admin login, and the login codes if there are any. */
function canSignIn({ admins, secondFactor = CLIENT }: System): boolean {
  return admins.includes(CLIENT) && secondFactor === CLIENT;
}

/** The lockout of each job that has one, by the job's position. */
export function findLockouts({ systems }: Register): Map<number, Lockout> {
  const stores = new Map<string, number>();
  systems.forEach((system, position) => {
    if (isStore(system)) stores.set(foldedWords(system.name).join(" "), position);
  });
  const lockouts = new Map<number, Lockout>();
  systems.forEach((job, position) => {
    if (!isJob(job) || !job.offSwitch) return;
    const needed = job.needs.filter((at) => isStore(systems[at]));
    // People write "n8n" for "n8n server (VPS)", so the first word will do for what the job needs.
    const shortNames = new Map(needed.map((at) => [foldedWords(systems[at].name)[0], at]));
    const place = placeIn(
      foldedWords(job.offSwitch),
      (name) => stores.get(name) ?? shortNames.get(name),
    );
    const positions = (place === undefined ? needed : [place]).filter((at) =>
      !canSignIn(systems[at])
    );
    if (positions.length > 0) lockouts.set(position, { positions, isCertain: place !== undefined });
  });
  return lockouts;
}

/** The system that is named after "in" or "on", or else the first that is named at all. */
function placeIn(words: string[], find: (name: string) => number | undefined): number | undefined {
  let first: number | undefined;
  for (const start of words.keys()) {
    let named: number | undefined;
    for (let length = MAX_NAME_WORDS; length > 0; length--) {
      named ??= find(words.slice(start, start + length).join(" "));
    }
    const before = words[start - 1] === "the" ? words[start - 2] : words[start - 1];
    if (named !== undefined && (before === "in" || before === "on")) return named;
    first ??= named;
  }
  return first;
}

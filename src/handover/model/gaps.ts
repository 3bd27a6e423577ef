/** The kinds of gap, and the answers that an owner can give to each. */
import type { Kind } from "./register.ts";

/** The usual options of each gap, the recommended one first. */
export const OPTIONS = {
  H01: ["transfer", "accept", "hold"],
  H02: ["grant", "accept", "hold"],
  H03: ["test", "accept", "hold"],
  H04: ["write", "retire", "hold"],
  H05: ["transfer", "cancel", "hold"],
  H06: ["name", "retire", "hold"],
  H07: ["transfer", "accept", "hold"],
  H08: ["transfer", "retire", "accept", "hold"],
  H09: ["test", "accept", "hold"],
  H10: ["revoke", "accept", "hold"],
  /** Every card of the owner's checks has this code. It recommends nothing, and is a gap once it fails. */
  H11: ["confirmed", "failed", "hold"],
} as const;

/** The options of a card that has failed, and of such a card once its facts have changed. */
export const CHECK_OPTIONS = {
  failed: ["confirmed", "failed", "retire", "cancel", "hold"],
  outdated: ["retire", "cancel", "hold"],
} as const;

/** The options that stand in for the usual ones, for a shared system and for a rebilled cost. */
export const AGENCY_OPTIONS = {
  H01: ["replace", "accept", "hold"],
  H05: ["transfer", "cancel", "accept", "hold"],
} as const;

export type Code = keyof typeof OPTIONS;
export type Option =
  | typeof OPTIONS[Code][number]
  | typeof AGENCY_OPTIONS[keyof typeof AGENCY_OPTIONS][number];

/** Every word that any item can offer. */
export const OPTION_WORDS: Option[] = [
  ...new Set([...Object.values(OPTIONS), ...Object.values(AGENCY_OPTIONS)].flat()),
];

/** An item, a gap, or an item of `pending.json`. */
export type Offer = Pick<Item, "code" | "options">;

/** The item's own options, the recommended one first. */
export function optionsOf({ code, options }: Offer): readonly Option[] {
  return options ?? OPTIONS[code];
}

export function offers(item: Offer, answer: unknown): answer is Option {
  return (optionsOf(item) as readonly unknown[]).includes(answer);
}

/** Every list of options that an item with this code can have. */
export function possibleOptions(code: Code): (readonly Option[])[] {
  if (code === "H11") return [OPTIONS.H11, ...Object.values(CHECK_OPTIONS)];
  const others: Partial<Record<Code, readonly Option[]>> = AGENCY_OPTIONS;
  return others[code] ? [OPTIONS[code], others[code]] : [OPTIONS[code]];
}

export function isCheck({ code }: Offer): boolean {
  return code === "H11";
}

/** True for the words that say how a check went. */
export function isCheckWord(word?: string): word is "confirmed" | "failed" {
  return word === "confirmed" || word === "failed";
}

export function isEnding(answer?: Option): boolean {
  return answer === "retire" || answer === "cancel";
}

export function isMove(answer?: Option): boolean {
  return answer === "transfer" || answer === "replace";
}

/** True for an answer that gives the plan a step. */
export function isApproval(answer?: Option): boolean {
  return answer !== undefined && answer !== "accept" && answer !== "hold" && !isCheckWord(answer);
}

/** The gaps with which a system would stop, or be out of reach, once the provider is gone. */
export function isRisk({ code }: { code: Code }): boolean {
  return code === "H01" || code === "H05" || code === "H07" || code === "H08";
}

/** The phases of a plan, in order. In a parting each is due after this share of the time left. */
export const PHASES = {
  mending: { heading: "Put right what did not work", share: 0 },
  urgent: { heading: "First, what a renewal makes urgent", share: 0 },
  access: { heading: "Get access", share: 0.15 },
  exports: { heading: "Take exports", share: 0.3 },
  writing: { heading: "Write things down", share: 0.45 },
  transfer: { heading: "Transfer", share: 0.65 },
  proof: { heading: "Prove that it still runs", share: 0.8 },
  ending: { heading: "Retire and cancel", share: 0.9 },
  parting: { heading: "End the work", share: 1 },
  review: { heading: "Check the result", share: 1 },
} as const;

export type Phase = keyof typeof PHASES;

/** What a gap is about, and the words for its recommended option, addressed to the owner. */
interface Topic {
  code: Code;
  phase: Phase;
  means: string;
  reason: string;
  step: string;
  doneWhen: string;
}

export const TOPICS = {
  ownership: {
    code: "H01",
    phase: "transfer",
    means: "Make it yours",
    reason: "whoever owns it can lock you out",
    step: "move ownership to you",
    doneWhen: "You see yourself as its owner, and could remove the provider.",
  },
  contract: {
    code: "H01",
    phase: "transfer",
    means: "Put it in your name",
    reason: "a supplier deals only with the name on the bill",
    step: "put the bill in your name",
    doneWhen: "An invoice arrives in your name.",
  },
  replacement: {
    code: "H01",
    phase: "transfer",
    means: "Get your own",
    reason: "it serves other clients too, so it can never be yours",
    step: "replace it with your own",
    doneWhen: "You have an account of your own, and nothing of yours uses the shared one.",
  },
  admin: {
    code: "H02",
    phase: "access",
    means: "Get your own admin login",
    reason: "it takes minutes, and every other fix needs it",
    step: "give you an admin login",
    doneWhen: "You open the admin settings alone, with your own login.",
  },
  export: {
    code: "H03",
    phase: "exports",
    means: "Make a real export now",
    reason: "only a copy that you have opened is a backup",
    step: "make a real export",
    doneWhen: "You have opened the exported file, and the register has the method and the date.",
  },
  sharedExport: {
    code: "H03",
    phase: "exports",
    means: "Get a copy of your own data now",
    reason: "only a copy that you have opened is a backup",
    step: "export your data alone, and no other client's",
    doneWhen: "You have opened the exported file, it holds your data alone, and the register has " +
      "the method and the date.",
  },
  runbook: {
    code: "H04",
    phase: "writing",
    means: "Have the instructions written",
    reason: "nobody else could repair it without instructions",
    step: "write its runbook",
    doneWhen: "You have stopped and restarted the job from the runbook alone.",
  },
  offSwitch: {
    code: "H04",
    phase: "writing",
    means: "Have the off switch written down",
    reason: "you must be able to stop what acts in your name",
    step: "write down its off switch",
    doneWhen: "You have stopped and restarted the job from the written off switch alone.",
  },
  contact: {
    code: "H06",
    phase: "access",
    means: "Put one of your people in charge",
    reason: "otherwise nobody notices when it goes wrong",
    step: "put one of your people in charge",
    doneWhen: "That person is in the register and has agreed to look after it.",
  },
  payment: {
    code: "H05",
    phase: "transfer",
    means: "Pay for it yourself",
    reason: "it stops if they stop paying",
    step: "move the payment to you",
    doneWhen: "An invoice arrives in your name, and your own card or bank account pays it.",
  },
  signIn: {
    code: "H07",
    phase: "transfer",
    means: "Move the login to your mailbox and phone",
    reason: "whoever gets the login codes controls the account",
    step: "move the login to your mailbox and phone",
    doneWhen: "You sign in alone, and the reset mail and any login code come to you.",
  },
  identity: {
    code: "H08",
    phase: "transfer",
    means: "Run it under your own login and keys",
    reason: "it stops when the other login is closed",
    step: "run it under your own login and keys",
    doneWhen: "Its settings show only your login and keys, and it has run once with them.",
  },
  drill: {
    code: "H09",
    phase: "writing",
    means: "Try the off switch now",
    reason: "an emergency is a bad time for a first try",
    step: "try the off switch",
    doneWhen: "You have switched it off and on again yourself, and the register has the date.",
  },
  access: {
    code: "H10",
    phase: "parting",
    means: "Remove the provider's access",
    reason: "a login that nobody uses is a way in",
    step: "remove the provider's access",
    doneWhen: "You open its list of users, and the provider is not on it.",
  },
  failure: {
    code: "H11",
    phase: "mending",
    means: "Put it right",
    reason: "what fails now would fail without the provider too",
    step: "put right what did not work",
    doneWhen: "It is ready for you to try again. The gap closes only when you say that it works.",
  },
} as const satisfies Record<string, Topic>;

/** The options that mean the same whatever the gap. */
export const MEANINGS: Partial<Record<Option, string>> = {
  retire: "Switch the job off for good",
  cancel: "End it, and do without",
  accept: "Live with the risk",
  hold: "Decide later",
  confirmed: "It all worked",
  failed: "Something did not work",
};

/** What the words of a check mean for a system that was taken off the register. */
export const TAKEN_OFF_MEANINGS = {
  confirmed: "Leave it off the register",
  failed: "I still rely on it",
} as const;

/** Histories store these causes, so none may be renamed. */
export const CAUSES = {
  not_owned: "ownership",
  bill_not_owned: "contract",
  shared: "replacement",
  not_admin: "admin",
  no_export: "export",
  export_untried: "export",
  export_stale: "export",
  no_runbook: "runbook",
  runbook_missing: "runbook",
  runbook_empty: "runbook",
  runbook_outside: "runbook",
  runbook_not_text: "runbook",
  runbook_only_asks: "runbook",
  no_off_switch: "offSwitch",
  no_contact: "contact",
  provider_contact: "contact",
  not_payer: "payment",
  mailbox: "signIn",
  second_factor: "signIn",
  mailbox_and_second_factor: "signIn",
  runs_as_other: "identity",
  drill_untried: "drill",
  drill_stale: "drill",
  provider_admin: "access",
} as const satisfies Record<string, keyof typeof TOPICS>;

export type Cause = keyof typeof CAUSES;

const RUNBOOK_CAUSES = (Object.keys(CAUSES) as Cause[]).filter((cause) => /^runbook_/.test(cause));

/** What may be left of a gap when the work on it is half done. */
export const REMAINDERS: Partial<Record<Cause, Cause[]>> = {
  mailbox_and_second_factor: ["mailbox", "second_factor"],
  no_export: ["export_untried", "export_stale"],
  export_untried: ["export_stale"],
  drill_untried: ["drill_stale"],
  no_runbook: RUNBOOK_CAUSES,
  ...Object.fromEntries(RUNBOOK_CAUSES.map((cause) => [cause, RUNBOOK_CAUSES])),
};

/** The systems that have come to depend on another: the first few names, and how many there are. */
export interface Added {
  names: string[];
  total: number;
}

/** A gap as a sheet showed it. It keeps its number while its system, cause and party stay the same. */
export interface Item {
  n: number;
  code: Code;
  system: string;
  kind: Kind;
  /** Absent when the Python kit found a gap where we see none. */
  cause?: Cause;
  /** The party's own name, never "provider", so that a change of provider changes the gap. */
  party: string;
  detail: string;
  /** Present when the system was the provider's own, and served its other clients too. */
  shared?: true;
  /** Absent when they are the usual ones of its code. Read them with `optionsOf`. */
  options?: readonly Option[];
  /** Present when the gap is asked again because more would stop with it. */
  added?: Added;
  /** Present on a card that asks whether its system may stay off the register. */
  takenOff?: true;
}

export interface Gap extends Omit<Item, "n"> {
  cause: Cause;
  position: number;
  /** The detail without what else would stop. */
  fault: string;
}

export function topicOf({ code, cause, shared }: Omit<Item, "n">): Topic {
  if (shared && code === "H03") return TOPICS.sharedExport;
  if (cause) return TOPICS[CAUSES[cause]];
  return Object.values<Topic>(TOPICS).filter((topic) => topic.code === code)[0];
}

export function meaningOf(answer: Option, item: Omit<Item, "n">): string {
  if (item.takenOff && isCheckWord(answer)) return TAKEN_OFF_MEANINGS[answer];
  return MEANINGS[answer] ?? topicOf(item).means;
}

export function asItem(gap: Gap, n: number): Item {
  const { code, system, kind, cause, party, detail, shared, options } = gap;
  return { n, code, system, kind, cause, party, detail, shared, options };
}

/** Makes a sentence of a fault. One that starts with a name keeps that name's own letter case. */
export function sentence(text: string): string {
  const startsWithOurWord = /^(it|its|no|nobody|only|someone|the|what|who) /.test(text);
  return startsWithOurWord ? `${text[0].toUpperCase()}${text.slice(1)}.` : `${text}.`;
}

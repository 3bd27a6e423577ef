/** The receipt of a run, the record of an acceptance, and the state that each covers. */
import { canonicalJson, sha256 } from "../../lib/hashes.ts";
import { Unreadable } from "../../lib/values.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import type { Host, Item, Step } from "./plan.ts";

export const RECEIPT_FILE = "reports/handoff/successor_rehearsal.json";

export const ACCEPTANCE_FILE = "reports/handoff/acceptance.json";

export const RECEIPT_SCHEMA = "handover-kit/rehearsal-receipt";

export const ACCEPTANCE_SCHEMA = "handover-kit/rehearsal-acceptance";

/** The state of the project that a record covers. */
export interface Subject {
  plan_sha256: string;
  git: { branch: string | null; revision: string | null; changed_path_count: number | null };
  /** A fingerprint of the uncommitted changes, or null when there are none. */
  changes_sha256: string | null;
  /** True for a clone, which covers the revision whatever the working tree holds. */
  fresh: boolean;
}

export const STATUSES = ["pass", "fail", "timeout", "not_run"] as const;

export interface StepRecord extends Item {
  status: typeof STATUSES[number];
  exit_status: number | null;
  duration_ms: number;
  output_line_count: number;
  output_sha256: string | null;
}

/** Causes and output are for the person at the terminal. Only `record` goes into a receipt. */
export interface Outcome {
  step: Step;
  record: StepRecord;
  causes: string[];
  /** What to try, where the cause of a failure does not make that plain. */
  advice: string[];
  tail: string[];
}

export type Verdict = "pass" | "fail" | "partial";

export type Network = "blocked" | "not_enforced";

export interface Receipt extends Subject {
  schema: string;
  version: number;
  generated_at: string;
  runtime: string;
  os: string;
  ok: boolean;
  human_acceptance: false;
  controls: { planned_model_calls: 0; network_calls: 0; publication_actions: 0; network: Network };
  steps: StepRecord[];
  /** For each file that a step names and git does not track, fingerprints of its path and content. */
  untracked_inputs?: Record<string, string>;
}

export interface Acceptance extends Subject {
  schema: string;
  version: number;
  accepted_at: string;
  human_acceptance: true;
  role: string;
  /** The checksums of the receipts on which it rests, this host's first. */
  receipts: string[];
  host_checks: string[];
  human: Item[];
  access: string[];
  statement: string[];
}

export type Sealed<T> = T & { checksum: string };

/** Where the run, the host checks and the acceptance stand. `why` gives the reason in words. */
export interface Standing {
  automated: { state: Verdict | "missing" | "stale" | "altered"; why: string };
  hostChecks: (Item & { os: Host; state: "passed" | "failed" | "owed" })[];
  acceptance: { state: "accepted" | "missing" | "stale" | "altered"; why: string };
  /** Receipts given with `--with-receipt` that count as no pass, each with its reason. */
  unusable: string[];
}

export type Part = "automated" | "hostChecks" | "acceptance";

/** A reason why a step that passed during the run cannot be relied on now. */
export interface Lapse {
  id: string;
  cause: string;
}

export interface Evidence {
  current: Subject;
  lapses: Lapse[];
  receipt?: Sealed<Receipt> | Unreadable;
  brought: { path: string; receipt?: Sealed<Receipt> | Unreadable }[];
  acceptance?: Sealed<Acceptance> | Unreadable;
}

export function hasFailed({ status }: StepRecord): boolean {
  return status === "fail" || status === "timeout";
}

export function isRecord<T>(value: T | Unreadable | undefined): value is T {
  return value !== undefined && !(value instanceof Unreadable);
}

export function hashOfJson(value: unknown): Promise<string> {
  return sha256(canonicalJson(value));
}

/** The checksum shows damage and edits. Anyone can work it out, so it proves no author. */
export async function seal<T>(record: T): Promise<Sealed<T>> {
  return { ...record, checksum: await hashOfJson(record) };
}

export function revisionInWords({ git }: Subject): string {
  return git.revision ? `revision ${git.revision.slice(0, 12)}` : "no recorded revision";
}

export function subjectInWords(subject: Subject): string {
  const changed = subject.git.changed_path_count;
  return revisionInWords(subject) + (subject.fresh ? ", in a fresh clone" : "") +
    (changed ? `, with uncommitted changes to ${counted(changed, "path")}` : "");
}

export function lapsesInWords(lapses: Lapse[]): string {
  return shortList(lapses.map(({ id, cause }) => `${cause} (step ${id})`));
}

/** Up to five items with commas between them, and then a count of the rest. */
export function shortList(items: string[]): string {
  return items.length > 5 ? fewInWords(items, 5) : items.join(", ");
}

/** The status of every client, as lines and as a page. */
import { asOf } from "../../lib/clock.ts";
import { type Day, dayInWords } from "../../lib/dates.ts";
import { type Block, heading, type Prose, type Report, subheading } from "../../lib/document.ts";
import { counted } from "../../lib/words.ts";
import type { Client, ClientStatus, Due } from "../rules/status.ts";

function waitingInWords({ waiting_for }: ClientStatus): string {
  return waiting_for.map(({ who, to }) => `${who} to ${to}`).join(", and ") || "nobody";
}

export function statusLine({ status, proof }: Client): string {
  if ("error" in status) return `${status.register}: CANNOT BE READ: ${status.error}`;
  const { client, ready, open, accepted, held, overdue, next } = status;
  const parts = [
    `${client}: ${ready ? "READY" : "NOT READY"}, ${open} open, ${accepted} accepted, ${held} held`,
    `waiting for ${waitingInWords(status)}`,
    ...overdue > 0 ? [`${overdue} overdue`] : [],
    ...next ? [`next: ${next.day}, ${next.what}`] : [],
  ].join("; ");
  return proof ? `${parts}. ${proof}` : parts;
}

function firstDuesInWords(dues: Due[]): string {
  return dues.slice(0, 3).map(({ day, what }) => `${dayInWords(day)}: ${what}`).join("\n");
}

/** A register that cannot be read comes first, and a client who is ready last. */
function urgencyOf({ status }: Client): number {
  if ("error" in status) return 2;
  return status.ready ? 0 : 1;
}

function statusCard({ status, dues, proof }: Client, today: Day): Block {
  if ("error" in status) {
    const text: Prose = [{ strong: "Cannot be read:" }, ` ${status.error}`];
    const callout: Block = { kind: "callout", tone: "bad", text };
    return { kind: "card", blocks: [subheading(status.register), callout] };
  }
  const { client, ready, open, accepted, held, at_risk, confirmed, last_reply } = status;
  const overdue = dues.filter(({ day }) => day < today);
  const coming = dues.filter(({ day }) => day >= today);
  const moreOverdue = overdue.length > 3 ? `\nand ${overdue.length - 3} more` : "";
  const rows: [string, string][] = [
    ["At risk", at_risk > 0 ? counted(at_risk, "system") : ""],
    ["Confirmed", proof || `${confirmed.systems} of ${counted(confirmed.of, "system")}`],
    ["Waiting for", waitingInWords(status)],
    ["Overdue", firstDuesInWords(overdue) + moreOverdue],
    ["Due next", firstDuesInWords(coming)],
    ["Latest reply", last_reply ?? ""],
  ];
  const counts = ` ${open} open, ${accepted} accepted, ${held} held`;
  return {
    kind: "card",
    blocks: [
      subheading(client),
      {
        kind: "callout",
        tone: ready ? "good" : "warn",
        text: [{ strong: ready ? "READY:" : "NOT READY:" }, counts],
      },
      { kind: "facts", rows: rows.filter(([, value]) => value) },
    ],
  };
}

export function statusReport(clients: Client[], today: Day): Report {
  const needy = clients.filter((client) => urgencyOf(client) > 0).length;
  const all = counted(clients.length, "client");
  return {
    subject: "Handover status",
    headline: needy > 0
      ? `${needy} of ${all} ${needy > 1 ? "need" : "needs"} attention`
      : `${clients.length} of ${all} ready`,
    tone: needy > 0 ? "warn" : "good",
    lead:
      "A gap is open until the work on it is done or the owner accepts it. It is held if the owner " +
      "has replied and left it undecided.",
    blocks: [
      heading("Clients"),
      ...clients.toSorted((a, b) => urgencyOf(b) - urgencyOf(a))
        .map((client) => statusCard(client, today)),
    ],
    footer: [`${asOf(today)} This page names every client, so it is for the provider alone.`],
  };
}

/** The command `reply`, which records the owner's word at the gate. */
import { fingerprintOf } from "../../lib/chain.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { lockIfThere } from "../../lib/files.ts";
import { requirePerson } from "../../lib/gate.ts";
import { kitCommand } from "../../lib/next.ts";
import { keepMail } from "../../lib/relay.ts";
import { oneLine } from "../../lib/text.ts";
import { renewedPlan } from "../io/documents.ts";
import { extended, requireFreshSheet, save } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import { fingerprintsOf, type RegisterFile } from "../io/register_file.ts";
import { decidedIn, deciderInWords, type Standing } from "../model/history.ts";
import type { Reply } from "../model/replies.ts";
import { unansweredInWords } from "../pages/receipt.ts";
import { mergedAnswers, undecidedAfter } from "../rules/answers.ts";
import { sheetAnswersIn } from "../rules/check_history.ts";
import { scanRegister } from "../rules/gaps.ts";
import { rowsOf } from "../rules/memory.ts";
import { proofOf } from "../rules/proof.ts";
import { confirmedInWords, leftOfChecks } from "../rules/proof_words.ts";
import { ageOf, questionsOf } from "../rules/questions.ts";
import { nextFor } from "./next.ts";
import { refuseReply, replySource } from "./parse.ts";
import { settleInPerson, settleMail } from "./reply_gate.ts";

export async function replyCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out, typed] = call.args;
  const { client, owner } = file.register;
  requirePerson();
  const openSource = replySource(call, typed);
  if (call.has("email") && !owner.email) {
    throw new Refusal(
      "the register has no client_owner_email, so a mail cannot be taken as the owner's",
      {
        hint: `have ${owner.name} run this command without --email, or add the address and write ` +
          "the sheet again: " +
          kitCommand(call, "import_register.ts", file.path, "--owner-email", "ADDRESS"),
        exitCode: EXIT.gate,
      },
    );
  }
  using _lock = lockIfThere(out);
  const before = await openRecords(out, file);
  const fingerprints = await fingerprintsOf(file);
  // A card is bound to its own facts, so only answers to the sheet need the register to be unchanged.
  const requireSheetFor = ({ given }: Pick<Reply, "given">): void => {
    if (sheetAnswersIn(given, before.standing)) requireFreshSheet(before, file, fingerprints);
  };
  if (!before.standing.checks.page) requireFreshSheet(before, file, fingerprints);
  const source = openSource();
  const mail = "mail" in source ? source.mail : undefined;
  const questions = questionsOf(
    before.standing,
    owner,
    mail && ageOf(mail, before.history.entries),
  );
  const title = oneLine(
    `Decisions of ${owner.name}${mail ? ` <${owner.email}>` : ""} for ${client}`,
  );
  const { standing, history: { entries } } = before;
  const gate = { title, questions, standing, entries, requireSheetFor };
  const settled = "mail" in source
    ? await settleMail(source.mail, source.readAs, gate)
    : await settleInPerson(source.text, gate);
  if ("errors" in settled) return refuseReply(call, settled.errors);

  const { reply: { given, people, words, leftOut }, shown, email } = settled;
  const state = sheetAnswersIn(given, standing) ? undefined : standing.latest?.state;
  const confirms = Object.values(given).includes("confirmed");
  const records = await extended(before, file, {
    event: "decision",
    state: state ?? fingerprints.state,
    by: owner.name,
    answers: given,
    people: Object.keys(people).length > 0 ? people : undefined,
    words: Object.keys(words).length > 0 ? words : undefined,
    review_after_days: confirms ? file.register.reviewAfterDays : undefined,
    left_out: leftOut.length > 0 ? leftOut : undefined,
    shown,
    email,
  });
  const wrote = [...keepMail(out, mail, email), ...save(records, renewedPlan(records, file))];
  const entry = records.history.entries.findLast((entry) => entry.event === "decision");
  const fingerprint = entry && fingerprintOf(entry);
  const count = Object.keys(given).length;
  const { held, unanswered } = undecidedAfter(questions, given);
  const who = entry && deciderInWords(decidedIn(entry));
  const next = await nextFor(call, file, records.standing);
  finish(call, { ok: true, answers: mergedAnswers(questions, given), fingerprint, wrote, next }, [
    `Send receipt.txt to ${owner.name}, to keep.`,
    ...unansweredInWords(unanswered),
    ...standing.checks.page ? proofLines(records.standing, file) : [],
    `recorded ${count} answer(s) of ${who}; ${held.length} held; fingerprint ${fingerprint}`,
  ], "good");
  return EXIT.fine;
}

function proofLines(standing: Standing, { register, today }: RegisterFile): string[] {
  const scan = scanRegister(register, today, standing.sheet?.exit);
  const proof = proofOf(scan, rowsOf(scan, standing), standing);
  return [...leftOfChecks(proof), confirmedInWords(proof.confirmed, register)];
}

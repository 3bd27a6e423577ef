/** The part of the sheet that tells the owner how to sign, with the button that starts the mail. */
import { aside, type Block, paragraph, type Prose, when } from "../../lib/document.ts";
import type { Sender } from "../../lib/mail.ts";
import { type Markup, markup } from "../../lib/markup.ts";
import { quoted, type Terms } from "../model/terms.ts";

/** How a sheet can be signed. */
interface Signing {
  signer: Sender;
  code: string;
  /** An amendment that cannot count gets no button, and asks for no consent. */
  wouldCount: boolean;
}

/** "I agree to code" and the code are kept apart, so that a reply that quotes the sheet signs nothing. */
export function signingBlocks(terms: Terms, { signer, code, wouldCount }: Signing): Block[] {
  const locks =
    `Signing locks everything on this sheet, the methods below included. A later change needs ${terms.owner.name} to sign ` +
    "again before the last day, and can never turn a final fail into a pass.";
  const asksConsent = wouldCount && terms.caseStudyScope !== "";
  const hasButton = wouldCount && signer.email !== "" && terms.providerEmail !== "";
  const inPerson = `${signer.name} signs at a computer with ${terms.provider}`;
  const byEmail: Prose = [
    `${inPerson}, or by email from ${signer.email}: reply with the words `,
    { strong: quoted("I agree to code") },
    " followed by the sheet code, and add no conditions.",
    asksConsent
      ? ` To allow the case study as well, add ${quoted("Case study: yes")} on a line of its own.`
      : "",
  ];
  const button = (): Markup => agreeButton(terms, signer, code);
  return [
    paragraph(locks),
    ...when(hasButton, [{ kind: "figure", draw: button, instead: [] }]),
    aside(signer.email ? byEmail : `${inPerson}.`),
    paragraph(["Sheet code: ", { code }]),
  ];
}

function mailLink({ providerEmail }: Terms, lines: string[]): string {
  const address = encodeURIComponent(providerEmail.toWellFormed()).replace("%40", "@");
  return `mailto:${address}?subject=Pilot%20terms&body=${encodeURIComponent(lines.join("\r\n"))}`;
}

/**
 * There is a link for each answer about the case study, and one for no answer. The style shows the one
 * that fits the choice, so the button also works where a phone opens the page with scripts off.
 */
function agreeButton(terms: Terms, signer: Sender, code: string): Markup {
  const link = (name: string, ...consent: string[]): Markup => {
    const href = mailLink(terms, [`I agree to code ${code}`, ...consent]);
    return markup`<a class="agree ${name}" href="${href}">I agree</a>\n`;
  };
  const how = markup`<p class="aside">The button starts a mail to ${terms.providerEmail}. Nothing is
signed until you send it from ${signer.email}. Put any question in a separate mail.</p>`;
  if (!terms.caseStudyScope) return markup`<div class="answer">${link("unanswered")}${how}</div>\n`;

  const choice = (word: string, label: string): Markup =>
    markup`<input type="radio" name="study" id="study-${word}"><label for="study-${word}">${label}</label>\n`;
  return markup`<fieldset class="answer"><legend>May ${terms.provider} publish a case study?</legend>
<p class="aside">It would cover: ${terms.caseStudyScope}</p>
<p class="aside">The pilot is the same either way. If you pick neither, nothing may be published.</p>
${choice("yes", "Yes")}${choice("no", "No")}
${link("unanswered")}${link("with-yes", "Case study: yes")}${
    link("with-no", "Case study: no")
  }${how}</fieldset>\n`;
}

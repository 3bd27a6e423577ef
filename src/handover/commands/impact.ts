/** The command `impact`, which says what would stop if the provider vanished today. */
import type { Call } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { nextCommand, tellNext } from "../../lib/next.ts";
import { say, sayJson } from "../../lib/terminal.ts";
import type { RegisterFile } from "../io/register_file.ts";
import { scanRegister } from "../rules/gaps.ts";
import { findRisks, riskInWords } from "../rules/risks.ts";

export function impactCommand(call: Call, { register, today }: RegisterFile): number {
  // It counts what would stop, so no gap needs to name those systems.
  const scan = scanRegister(register, today, undefined, () => "");
  const risks = findRisks(scan);
  const { systems, provider } = register;
  const { stopCounts } = scan.dependencies;
  const next = { text: "list every gap", command: nextCommand(call, "scan") };
  if (call.has("json")) {
    const at_risk = risks.map(({ position, gaps, isOwn, through, by }) => ({
      system: systems[position].name,
      because: [...isOwn ? [position] : [], ...through].map((at) => systems[at].name),
      by: by ?? null,
      gaps: gaps.map(({ code }) => code),
      stop_count: stopCounts[position],
    }));
    sayJson({ systems: systems.length, at_risk, next });
    return EXIT.fine;
  }
  say(risks.map((risk) => {
    const { position, by } = risk;
    const deadline = by ? `by ${by}${by < today ? " (passed)" : ""}` : "at any time";
    const others = stopCounts[position] > 0
      ? `; ${stopCounts[position]} more would stop with it`
      : "";
    return `${systems[position].name}, ${deadline}: ${riskInWords(risk, scan)}${others}.`;
  }));
  const inherited = risks.flatMap(({ position, renewal = position }) =>
    renewal === position ? [] : [systems[renewal]]
  );
  say(
    [...new Set(inherited)].map(({ name, renews }) =>
      `${renews} is the day on which ${name} renews.`
    ),
  );
  const first = risks[0]?.by ? `, the first by ${risks[0].by}` : "";
  tellNext(next);
  say(
    `without ${provider}: ${risks.length} of ${systems.length} system(s) at risk${first}`,
    risks[0] ? "bad" : "good",
  );
  return EXIT.fine;
}

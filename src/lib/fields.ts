/** Reads the objects of a user's JSON file key by key, and notes every fault. */
import { isBlank } from "./blanks.ts";
import { Refusal } from "./errors.ts";
import { freeKeys, isObject, type JsonObject } from "./json.ts";
import { type VerdictKey, verdictKeyMeantBy } from "./misspelt_keys.ts";
import { foldKey } from "./names.ts";
import { nearest } from "./slips.ts";
import { asList, asText, type Reader, Unreadable, wrongType } from "./values.ts";

export interface Finding {
  code: string;
  path: string;
  message: string;
}

/** Everything noticed while reading one file, so that it can all be reported at once. */
export interface Remarks {
  file: string;
  findings: Finding[];
  warnings: string[];
  /** Those of the findings that are about a misspelt or misplaced key. */
  misspellings?: Set<Finding>;
}

export function noRemarks(file: string): Remarks {
  return { file, findings: [], warnings: [] };
}

/**
 * Turns the findings about misspelt and misplaced keys into warnings, and returns those. It is for a
 * file that was already signed or decided on, which must still open.
 */
export function forgiveMisspellings(remarks: Remarks): Finding[] {
  const { findings, misspellings, warnings } = remarks;
  const forgiven = findings.filter((finding) => misspellings?.has(finding));
  remarks.findings = findings.filter((finding) => !misspellings?.has(finding));
  remarks.warnings = [...warnings, ...forgiven.map(({ path, message }) => `${path} ${message}`)];
  return forgiven;
}

/** A key that no reader asks for. */
interface UnknownKey {
  written: string;
  value: unknown;
  /** The known key that was probably meant. */
  meant?: string;
  warning: string;
}

/** One object of a user's file. It forgives the spelling of keys and notes every fault. */
export class Fields {
  private values: JsonObject = {};
  private unknown: UnknownKey[] = [];
  private faulted?: Set<string>;

  /** `usable` is false when the value was no object. That is one finding, and its keys add no more. */
  private constructor(
    readonly usable: boolean,
    readonly path: string,
    private readonly known: readonly string[],
    private readonly code: string,
    private readonly remarks: Remarks,
    private readonly warningsBefore: number,
  ) {}

  /** Sorts the object's keys into known and unknown ones. `code` is the usual code of its faults. */
  static open(
    value: unknown,
    known: readonly string[],
    path: string,
    code: string,
    remarks: Remarks,
  ): Fields {
    const fields = new Fields(isObject(value), path, known, code, remarks, remarks.warnings.length);
    if (!isObject(value)) {
      const message = wrongType(value, "an object, in { }").why;
      remarks.findings.push({ code, path: path || remarks.file, message });
    } else if (Object.keys(value).every((written) => known.includes(written))) {
      fields.values = value;
    } else {
      for (const written in value) fields.take(written, value[written]);
    }
    return fields;
  }

  private take(written: string, value: unknown): void {
    const { known } = this;
    const key = known.includes(written) ? written : foldKey(written);
    if (!known.includes(key)) return this.noteUnknown(written, value);
    if (Object.hasOwn(this.values, key)) {
      throw new Refusal(`${this.remarks.file}: the key ${this.pathOf(key)} is given twice`, {
        hint: "keep the one that is right and delete the other",
      });
    }
    this.values[key] = value;
  }

  private noteUnknown(written: string, value: unknown): void {
    const key = foldKey(written);
    if (freeKeys().test(key)) return;
    const meant = nearest(key, this.known);
    const advice = meant
      ? `did you mean "${meant}"?`
      : 'start it with "x_" to keep it without this warning';
    const warning = `${this.pathOf(written)} is not a known key and is ignored; ${advice}`;
    this.remarks.warnings.push(warning);
    this.unknown.push({ written, value, meant, warning });
  }

  /**
   * An unknown key is a warning, unless ignoring it could turn a verdict. So a near miss of one of
   * these keys is a finding, and so is one of them that belongs in another object than this.
   */
  refuseMisspellingsOf(keys: string | readonly VerdictKey[], code?: string): void {
    this.refuse(({ written }) => {
      const meant = verdictKeyMeantBy(written, typeof keys === "string" ? [keys] : keys);
      if (meant === undefined) return undefined;
      const [key, parent] = meant.split(".").reverse();
      if (this.known.includes(key)) return `did you mean "${key}"?`;
      return `"${key}" belongs ${parent ? `inside "${parent}"` : "in another part of the file"}`;
    }, code);
  }

  /** For an object in which any key may bear on a verdict: refuses the unknown ones with such a value. */
  refuseUnknownKeys(mayMatter: (value: unknown) => boolean, code?: string): void {
    this.refuse(({ value, meant }) => {
      if (!mayMatter(value)) return undefined;
      return meant ? `did you mean "${meant}"?` : 'start it with "x_" if it is only a remark';
    }, code);
  }

  /** Turns the warning about an unknown key into a finding, wherever `adviceOn` has advice. */
  private refuse(adviceOn: (key: UnknownKey) => string | undefined, code = this.code): void {
    if (this.unknown.length === 0) return;
    const { findings, warnings } = this.remarks;
    const refused = new Set<string>();
    for (const unknown of this.unknown) {
      const advice = adviceOn(unknown);
      if (advice === undefined) continue;
      const message = `is not a known key here, and ignoring it could change a verdict; ${advice}`;
      const finding = { code, path: this.pathOf(unknown.written), message };
      findings.push(finding);
      this.remarks.misspellings ??= new Set();
      this.remarks.misspellings.add(finding);
      refused.add(unknown.warning);
    }
    if (refused.size === 0) return;
    this.unknown = this.unknown.filter(({ warning }) => !refused.has(warning));
    const sinceOpened = warnings.splice(this.warningsBefore);
    for (const warning of sinceOpened) if (!refused.has(warning)) warnings.push(warning);
  }

  pathOf(key: string): string {
    return this.path && key ? `${this.path}.${key}` : this.path + key;
  }

  /** Notes a fault, unless this key has one already. */
  fault(key: string, message: string, code: string = this.code): void {
    if (!this.usable || this.faulted?.has(key)) return;
    this.faulted ??= new Set();
    this.faulted.add(key);
    this.remarks.findings.push({ code, path: this.pathOf(key), message });
  }

  /** The value as written, or undefined when it is absent, null or a placeholder. */
  raw(key: string): unknown {
    const value = this.values[key];
    return value === null || (typeof value === "string" && isBlank(value)) ? undefined : value;
  }

  /** The value as written, placeholders included. */
  exact(key: string): unknown {
    return this.values[key] ?? undefined;
  }

  read<T>(key: string, reader: Reader<T>, code?: string): T | undefined {
    const value = this.raw(key);
    return value === undefined ? undefined : this.readValue(key, value, reader, code);
  }

  /** Reads a value that the caller has taken out. A fault is noted under `key`. */
  readValue<T>(key: string, value: unknown, reader: Reader<T>, code?: string): T | undefined {
    const result = reader(value);
    if (!(result instanceof Unreadable)) return result;
    this.fault(key, result.why, code);
  }

  /** Like `read`, but a blank is a fault too. `what` tells the user what belongs there. */
  required<T>(key: string, reader: Reader<T>, what: string, code?: string): T | undefined {
    const result = this.read(key, reader, code);
    if (result === undefined) this.fault(key, `is missing or blank: give ${what}`, code);
    return result;
  }

  text(key: string, code?: string): string {
    return this.read(key, asText, code) ?? "";
  }

  list(key: string, code?: string): unknown[] {
    return this.read(key, asList, code) ?? [];
  }

  /** A list of text, without its blanks. One text alone is a list of one. */
  texts(key: string, code?: string): string[] {
    const value = this.raw(key);
    if (value === undefined) return [];
    const items = typeof value === "string" ? [value] : this.list(key, code);
    return items.map((item, at) => this.readValue(`${key}[${at}]`, item, asText, code) ?? "")
      .filter((text) => !isBlank(text));
  }

  /** An absent object reads as an empty one. */
  object(key: string, known: readonly string[], code: string = this.code): Fields {
    return Fields.open(this.raw(key) ?? {}, known, this.pathOf(key), code, this.remarks);
  }

  objects(key: string, known: readonly string[], code: string = this.code): Fields[] {
    const path = this.pathOf(key);
    return this.list(key, code)
      .map((item, index) => Fields.open(item, known, `${path}[${index}]`, code, this.remarks));
  }
}

export function findingLine({ code, path, message }: Finding): string {
  return `${code} ${path}: ${message}`;
}

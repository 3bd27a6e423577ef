/**
 * Writes JSON Schema. A format is described once: `schema` prints it, and its reader takes the known
 * keys from it, so that the two cannot drift apart.
 */
import { freeKeys } from "./json.ts";

type JsonType = "string" | "boolean" | "integer" | "number" | "array" | "object" | "null";

export interface Schema {
  type?: JsonType | JsonType[];
  description?: string;
  default?: string | number | boolean;
  minLength?: number;
  enum?: readonly string[];
  format?: string;
  items?: Schema;
  minItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | false;
  /** Keywords that only editors act on. */
  [keyword: string]: unknown;
}

export function typed(type: Schema["type"], description?: string, more: Schema = {}): Schema {
  return { type, description, ...more };
}

export function anyText(description?: string): Schema {
  return typed("string", description);
}

/** Text that is not empty. */
export function someText(description?: string): Schema {
  return { type: "string", minLength: 1, description };
}

export function wordOf(words: readonly string[], description?: string): Schema {
  return { type: "string", enum: words, description };
}

export function listOf(items: Schema, description?: string, minItems?: number): Schema {
  return { type: "array", description, minItems, items };
}

/** An object. A name that ends in `!` is required. */
export function objectOf(fields: Record<string, Schema>, description?: string): Schema {
  const bare = (name: string): string => name.replace(/!$/, "");
  const properties = Object.entries(fields).map(([name, schema]) => [bare(name), schema]);
  const required = Object.keys(fields).filter((name) => name.endsWith("!")).map(bare);
  return { type: "object", description, properties: Object.fromEntries(properties), required };
}

/** An object that has no other keys than these and the free ones. */
export function closedObjectOf(fields: Record<string, Schema>): Schema {
  const patternProperties = { [freeKeys().source]: {} };
  return { ...objectOf(fields), patternProperties, additionalProperties: false };
}

/** The keys that an object's reader knows. */
export function keysIn(schema: Schema): string[] {
  return Object.keys(schema.properties ?? {});
}

/** A whole format, as `schema` prints it. */
export function schemaDocument(title: string, schema: Schema): Schema {
  return { $schema: "https://json-schema.org/draft/2020-12/schema", title, ...schema };
}

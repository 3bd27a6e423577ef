/** Reads a stream of bytes as text, a piece at a time. */

/** Text is handed on in pieces of at most this many bytes, so that few rows are in memory at once. */
const TEXT_PIECE_BYTES = 16 * 1024;

/** As much of a `ReadableStream` as is needed here. Deno takes a while to load the whole of one. */
export interface ByteStream {
  getReader(): {
    /** At the end there is no value. */
    read(): Promise<{ value?: Uint8Array }>;
    cancel(): Promise<void>;
  };
}

/** `decode` is given each piece of bytes, and at the end nothing, as `TextDecoder` expects. */
export async function* textPieces(
  stream: ByteStream,
  decode: (bytes?: Uint8Array) => string,
): AsyncGenerator<string> {
  // Safari cannot loop over a stream with `for await`.
  const reader = stream.getReader();
  try {
    for (let read = await reader.read(); read.value; read = await reader.read()) {
      for (let at = 0; at < read.value.length; at += TEXT_PIECE_BYTES) {
        yield decode(read.value.subarray(at, at + TEXT_PIECE_BYTES));
      }
    }
    yield decode();
  } finally {
    // If the stream has failed, reading it has thrown that error already.
    await reader.cancel().catch(() => {});
  }
}

/** A `decode` for `textPieces`. It throws a `TypeError` at bytes that are not in the encoding. */
export function strictDecoder(encoding: string): (bytes?: Uint8Array) => string {
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes) => decoder.decode(bytes, { stream: bytes !== undefined });
}

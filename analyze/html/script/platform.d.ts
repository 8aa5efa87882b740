// Browsers have it, but the DOM types of TypeScript 4 do not.
declare var DecompressionStream: new (format: "deflate") => TransformStream<Uint8Array, Uint8Array>;

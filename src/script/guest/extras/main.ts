// The entry of the second guest bundle: standard objects that QuickJS lacks, most of them answered by the host's own.
import { AbortController, AbortSignal } from "./abort.ts";
import { structuredClone } from "./clone.ts";
import { atob, btoa, TextDecoder, TextEncoder } from "./encoding.ts";
import { Intl, localeMethods } from "./intl.ts";
import { URLSearchParams } from "./search-params.ts";
import { URL } from "./url.ts";

export default {
  globals: {
    URL,
    URLSearchParams,
    TextEncoder,
    TextDecoder,
    Intl,
    structuredClone,
    atob,
    btoa,
    AbortController,
    AbortSignal,
  },
  localeMethods,
};

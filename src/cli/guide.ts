import guide from "../../ULTRACODE_INSTALL.md" with { type: "text" };

/** What `--llm-guide` prints. */
export const GUIDE: string = guide;

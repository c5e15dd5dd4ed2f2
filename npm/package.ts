// Builds, and adds to `npm/dist/` what only the package needs: type declarations and licence notices.
import "./build.ts";
import { writeFileSync } from "node:fs";
import { writeDeclarations } from "./declarations.ts";
import { NOTICES_FILE, thirdPartyNotices } from "./notices.ts";

const [notices] = await Promise.all([thirdPartyNotices(), writeDeclarations("npm/dist/types")]);
writeFileSync(`npm/dist/${NOTICES_FILE}`, notices);

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rotateKeys } from "../../scripts/lib/rotate.js";
import { ensureVars, newKeyrings } from "../../scripts/lib/secrets.js";
import { addSignedIn, startService } from "../accounts/service.js";
import { scratchDirectory } from "../support/cli.js";
import { startEdge, startUpstream } from "../support/index.js";
import { keysOf, populate, verify } from "./population.js";

test(
  "both keys are replaced while calls work, even if that is interrupted",
  { timeout: 120_000 },
  async () => {
    const [edge, upstream] = [await startEdge(), await startUpstream()];
    const facts = await populate(edge, upstream, 3_000_000);
    const signedIn = await addSignedIn(edge, await startService(edge));
    const file = join(scratchDirectory(), "secrets.env");
    let changes = 0;
    async function setSecrets(secrets) {
      if (++changes === 2) throw new Error("Interrupted");
      writeFileSync(
        join(edge.state, "keys.env"),
        Object.entries(secrets)
          .map((pair) => pair.join("="))
          .join("\n"),
      );
      await edge.restart();
      expect((await edge.run("return await tools.notes.notes.get({ id: '1' })")).ok).toBe(true);
    }
    const rotate = () => rotateKeys({ api: edge.api, file, setSecrets, settleMs: 0 });

    ensureVars(file, newKeyrings());
    await expect(rotate()).rejects.toThrow("is not the Worker's");
    // As an editor on Windows saves it, and with a key that an earlier rotation retired.
    const retired = `$&,k0:${Buffer.alloc(32).toString("base64")}`;
    writeFileSync(
      file,
      `\ufeff${keysOf(edge)
        .replace(/k1:[^"\n]+/g, retired)
        .replaceAll("\n", "\r\n")}`,
    );
    await expect(rotate()).rejects.toThrow("Interrupted");
    await rotate();

    expect(keysOf(edge)).not.toMatch(/k1:|,/);
    expect((await signedIn.read()).ok).toBe(true);
    await verify(edge, upstream, facts);
  },
);

// Authored apps, on real Dynamic Workers. The suites share one installation.

import { describe } from "vitest";
import { useEdge } from "../support/index.js";
import { building } from "./building.js";
import { calling } from "./calling.js";
import { confinement } from "./confinement.js";
import { trust } from "./trust.js";
import { versions } from "./versions.js";

const edge = useEdge({ env: { APP_STORAGE_MIB: "2" } });

describe("building", () => building(edge));
describe("calling", () => calling(edge));
describe("confinement", () => confinement(edge));
describe("versions", () => versions(edge));
describe("trust", () => trust(edge));

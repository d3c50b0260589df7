import { startPostgres } from "../../scripts/lib/postgres.js";

export default async function setUp(project) {
  const { url, remove } = await startPostgres();
  project.provide("postgres", url);
  return remove;
}

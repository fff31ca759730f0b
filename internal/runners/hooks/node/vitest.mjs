// A Vitest reporter. It reads the task tree, which has kept its shape while the reporter API has not.
import { Namesakes, Report } from "./report.cjs";

/**
 * @typedef {object} Task a file, a suite or a test
 * @property {string} id
 * @property {string} name
 * @property {string} mode
 * @property {string} [filepath] only on a file
 * @property {Task} [file]
 * @property {Task} [suite]
 * @property {Task[]} [tasks] not on a test
 * @property {{state: string, errors?: Error[]}} [result]
 */

/** @param {Task | undefined} task @returns {string[]} */
function titles(task) {
  return !task || task.filepath || !task.file ? [] : [...titles(task.suite), task.name];
}

/** @param {Error[]} [errors] @returns {string} */
function describe(errors = []) {
  const text = errors.map(({ message = "", stack = "" }) => (stack.includes(message) ? stack : `${message}\n${stack}`)).join("\n");
  return text.replace(/\n +at .*(node_modules\/|\(node:).*/g, "");
}

export default class Recorder {
  report = new Report("vitest");
  /** How many tests of the same name come before each, by its ID. @type {Map<string, number>} */
  repeats = new Map();

  /** @param {{config: {snapshotOptions: {updateSnapshot: string}}, state: {idMap: Map<string, Task>, getFiles(): Task[]}}} vitest */
  onInit(vitest) {
    this.vitest = vitest;
    vitest.config.snapshotOptions.updateSnapshot = "none";
  }

  /** @param {[string, ...unknown[]][]} updates */
  onTaskUpdate(updates) {
    for (const [id] of updates) {
      const task = this.vitest.state.idMap.get(id);
      if (task?.result && !task.tasks) this.addTest(task);
    }
  }

  /** Before Vitest 3. @param {unknown} _files @param {Error[]} [errors] */
  onFinished(_files, errors) {
    this.onTestRunEnd(_files, errors);
  }

  /** @param {unknown} _files @param {(Error & {VITEST_TEST_PATH?: string})[]} [errors] those outside any test */
  onTestRunEnd(_files, errors = []) {
    for (const file of this.vitest.state.getFiles()) this.addTree(file, file);
    for (const error of errors) {
      if (error.VITEST_TEST_PATH) this.report.add(error.VITEST_TEST_PATH, [], "broken", describe([error]));
    }
  }

  /** @param {Task} file @param {Task} task */
  addTree(file, task) {
    if (!task.tasks) return this.addTest(task);
    if (task.result?.errors?.length) this.report.add(file.filepath, [], "broken", describe(task.result.errors));
    for (const child of task.tasks) this.addTree(file, child);
  }

  /** @param {Task} test */
  addTest(test) {
    const state = test.result?.state ?? (["skip", "todo"].includes(test.mode) ? "skip" : undefined);
    const output = describe(test.result?.errors);
    let status = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped", run: "unfinished" }[state];
    if (status === "failed" && /^Test timed out in /.test(test.result.errors?.[0]?.message)) status = "unfinished";
    if (!this.repeats.has(test.id)) this.number(test.file, new Namesakes());
    if (status) this.report.add(test.file.filepath, titles(test), status, output, this.repeats.get(test.id));
  }

  /** @param {Task} task @param {Namesakes} namesakes */
  number(task, namesakes) {
    if (!task.tasks) this.repeats.set(task.id, namesakes.next("", titles(task)));
    for (const child of task.tasks ?? []) this.number(child, namesakes);
  }
}

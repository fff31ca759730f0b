// A Jest reporter that records each test as it starts and ends.
"use strict";

const { Namesakes, Report } = require("./report.cjs");

/** @typedef {{ancestorTitles: string[], title: string, status?: string, failureMessages?: string[], invocations?: number}} TestCase */
/** @typedef {{path: string}} TestFile */

module.exports = class Recorder {
  report = new Report("jest");
  namesakes = new Namesakes();

  /** @param {TestFile} file @param {TestCase} test */
  onTestCaseStart(file, test) {
    this.report.start(file.path, [...test.ancestorTitles, test.title]);
  }

  /** A retry waits for the file's result, which has each test once. @param {TestFile} file @param {TestCase} test */
  onTestCaseResult(file, test) {
    if (test.invocations > 1) this.report.withdraw(file.path, [...test.ancestorTitles, test.title]);
    else this.add(file, test, this.namesakes);
  }

  /** @param {TestFile} file @param {TestCase} test @param {Namesakes} namesakes */
  add(file, test, namesakes) {
    const titles = [...test.ancestorTitles, test.title];
    const output = (test.failureMessages ?? []).join("\n").replace(/\n +at .*(node_modules\/|\(node:|<anonymous>\)).*/g, "");
    let status = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
    if (status === "failed" && /^(Error: )?thrown: "Exceeded timeout of /.test(output)) status = "unfinished";
    this.report.add(file.path, titles, status, output, namesakes.next(file.path, titles));
  }

  /**
   * @param {TestFile} file
   * @param {{testResults: TestCase[], testExecError?: Error, failureMessage?: string}} result
   */
  onTestFileResult(file, result) {
    const inOrder = new Namesakes();
    for (const test of result.testResults) this.add(file, test, inOrder);
    if (result.testExecError) this.report.add(file.path, [], "broken", result.failureMessage ?? result.testExecError.message);
  }
};

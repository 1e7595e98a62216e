// "Explain This File": the table of `podsight explain`.

import { LiveView } from "./live";
import type { Server } from "./server";

export class Explanations extends LiveView {
  constructor(server: Server) {
    super(server, "podsight-explain");
  }

  async show(): Promise<void> {
    const view = await this.viewOfActiveFile("explained");
    if (view) {
      await this.reveal(view, "plaintext");
    }
  }

  protected async text(source: string): Promise<string> {
    const table = await this.server.ask<string>("podsight.explainFile", source);
    return table === undefined || table === "" ? "This file has no workload to explain.\n" : table;
  }
}

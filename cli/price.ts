import type { Command } from "commander";
import { actionCommand, reportCommand } from "./command";
import { printTable, say } from "./print";

export function addPrice(program: Command) {
  const price = program.command("price").description("See the price table, and set your own prices.");
  reportCommand(price, "list", "prices", ({ prices, discounts, checked_on }) => {
    printTable(prices, ["model", "from", "input_usd", "cache_read_usd", "output_usd", "source"], { inDetail: true });
    printTable(discounts, ["percent", "from"]);
    say(`USD per million tokens. The built-in table was checked on ${checked_on}.`);
  });
  actionCommand(price, "set <model>", "setPrice");
  actionCommand(price, "remove <model>", "deletePrice");

  const discount = program.command("discount").description("Set a negotiated discount.");
  actionCommand(discount, "set <percent>", "setDiscount");
  actionCommand(discount, "remove", "deleteDiscount");
}

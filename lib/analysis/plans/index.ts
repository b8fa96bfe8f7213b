// The front door of plans and their proof. Nothing outside this folder imports any other file of it.

export * from "./changes-to-copy";
export * from "./context-steps";
export { WINDOW_NOTE } from "./context-steps";
export * from "./describe";
export * from "./free-wins";
export * from "./history";
export * from "./plan";
export * from "./proof";
export * from "./step";
export * from "./window";
export * from "./wording";

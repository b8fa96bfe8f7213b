// Writes the JSON Schema of every answer, worked out from its TypeScript type, so that the two cannot differ.
import { writeFileSync } from "node:fs";
import ts from "typescript";

const SOURCE = "server/answers.ts";
const { TypeFlags } = ts;

const { options } = ts.parseJsonConfigFileContent(
  ts.readConfigFile("tsconfig.json", ts.sys.readFile).config,
  ts.sys,
  ".",
);
const program = ts.createProgram([SOURCE], { ...options, incremental: false });
const checker = program.getTypeChecker();

/** The compiler lists spread fields in another order than JavaScript does, and CSV columns follow JavaScript's. */
function namesInOrder(type) {
  if (type.isUnionOrIntersection()) return type.types.flatMap(namesInOrder);
  const literal = type.symbol?.valueDeclaration;
  const written = (literal && ts.isObjectLiteralExpression(literal) ? literal.properties : []).flatMap((field) =>
    ts.isSpreadAssignment(field) ? namesInOrder(checker.getTypeAtLocation(field.expression)) : field.name.text,
  );
  return [...written, ...type.getProperties().map(({ name }) => name)];
}

const alternativesIn = (type) => (type.isUnion() ? type.types : [type]);
const isAbsent = (type) => Boolean(type.flags & (TypeFlags.Undefined | TypeFlags.Never));

function objectSchema(type, path) {
  const order = namesInOrder(type);
  const fields = type
    .getProperties()
    .map((symbol) => ({ name: symbol.name, symbol, type: checker.getTypeOfSymbol(symbol) }))
    .filter((field) => !alternativesIn(field.type).every(isAbsent))
    .sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  const [others] = checker.getIndexInfosOfType(type);
  const described = ({ name, symbol, type }) => ({
    ...schemaOf(type, `${path}.${name}`),
    description: ts.displayPartsToString(symbol.getDocumentationComment(checker)) || undefined,
  });
  return {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, described(field)])),
    required: fields.filter((field) => !alternativesIn(field.type).some(isAbsent)).map(({ name }) => name),
    additionalProperties: others && schemaOf(others.type, `${path}.*`),
  };
}

function unionSchema(types, path) {
  const texts = types.filter((type) => type.isStringLiteral());
  const others = types.filter((type) => !type.isStringLiteral()).map((type) => schemaOf(type, path));
  const all = texts.length ? [{ type: "string", enum: texts.map(({ value }) => value) }, ...others] : others;
  const distinct = [...new Map(all.map((schema) => [JSON.stringify(schema), schema])).values()];
  return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
}

function schemaOf(type, path) {
  if (type.flags & TypeFlags.Unknown) return {};
  if (isAbsent(type)) return { not: {} };
  if (type.isUnion() || type.isStringLiteral())
    return unionSchema(
      alternativesIn(type).filter((one) => !isAbsent(one)),
      path,
    );
  if (type.flags & TypeFlags.StringLike) return { type: "string" };
  if (type.flags & TypeFlags.NumberLike) return { type: "number" };
  if (type.flags & TypeFlags.BooleanLike) return { type: "boolean" };
  if (type.flags & TypeFlags.Null) return { type: "null" };
  if (checker.isArrayLikeType(type) && !(type.flags & TypeFlags.Any))
    return { type: "array", items: schemaOf(type.getNumberIndexType(), `${path}[]`) };
  if (
    type.flags & (TypeFlags.Object | TypeFlags.Intersection | TypeFlags.NonPrimitive) &&
    !type.getCallSignatures().length
  )
    return objectSchema(type, path);
  throw new Error(`${path} has the type ${checker.typeToString(type)}, which does not describe JSON.`);
}

const answers = checker
  .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(SOURCE)))
  .find(({ name }) => name === "Answers");
const { properties } = schemaOf(checker.getDeclaredTypeOfSymbol(answers), "Answers");
writeFileSync("dist/answer-schemas.json", JSON.stringify(properties));

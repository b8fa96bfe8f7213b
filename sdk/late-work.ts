/**
 * The SDK's tool runner, like a generator, makes its requests only as it is iterated or awaited, which may be after
 * the scope that made it has ended. This has each of its steps run through `enter`. Other values are left as they are.
 */
export function bindIteration(value: unknown, enter: <Result>(step: () => Result) => Result) {
  const start = (value as Partial<AsyncIterable<unknown>> | undefined)?.[Symbol.asyncIterator];
  if (!start) return;
  function iterate(): AsyncIterableIterator<unknown> {
    const steps = enter(() => (start as () => AsyncIterator<unknown>).call(value));
    const { return: leave, throw: fail } = steps;
    return {
      next: (...sent) => enter(() => steps.next(...sent)),
      return: leave && ((result) => enter(() => leave.call(steps, result))),
      throw: fail && ((error) => enter(() => fail.call(steps, error))),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }
  Reflect.defineProperty(value as object, Symbol.asyncIterator, { value: iterate, configurable: true, writable: true });
}

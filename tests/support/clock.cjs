// Moves the clock of a process and its threads, which load this before the command, or of a page. The clock still runs.
function shiftClock(shiftMs) {
  const realNow = Date.now;
  Date.now = () => realNow() + shiftMs;
  globalThis.Date = new Proxy(Date, {
    construct: (RealDate, args, subclass) => Reflect.construct(RealDate, args.length ? args : [Date.now()], subclass),
  });
}

if (process.env.CLOCK_SHIFT_MS) shiftClock(Number(process.env.CLOCK_SHIFT_MS));

module.exports = { shiftClock };

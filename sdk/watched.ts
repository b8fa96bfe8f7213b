import type { Observer } from "./observe";

/** The same response, read at the caller's pace. A clone would keep the request alive after the caller has left it. */
export function watched(response: Response, observer: Observer): Response {
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { done, value } = await reader.read().catch((error) => {
          observer.end();
          throw error;
        });
        if (done) {
          observer.end();
          controller.close();
        } else {
          observer.take(value);
          controller.enqueue(value);
        }
      },
      cancel(reason) {
        observer.end();
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
  return Object.defineProperty(new Response(body, response), "url", { value: response.url });
}

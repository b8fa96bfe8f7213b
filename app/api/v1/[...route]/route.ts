import { shared } from "@/server/bridge";

// The routes are listed in server/routes.ts, which the access check and the OpenAPI document read too.
const serve = (request: Request) => shared.advisorLedger.api(request);

export { serve as DELETE, serve as GET, serve as POST, serve as PUT };

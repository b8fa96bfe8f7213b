/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // `npm run typecheck` does that, so a first start need not wait for it.
  typescript: { ignoreBuildErrors: true },
  // Loading every page at the start would take longer than the rest of it.
  experimental: { preloadEntriesOnStart: false },
  images: { unoptimized: true },
};

/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // `npm run typecheck` does that, so a first start need not wait for it.
  typescript: { ignoreBuildErrors: true },
  images: { unoptimized: true },
};

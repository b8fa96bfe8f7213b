import { Badge } from "@/components/ui/badge";

/** How much of a budget's traffic its action can reach. Only all of it is good. */
export const Reach = ({ unreachable_share: share, text }: { unreachable_share: number | null; text: string }) => (
  <Badge tone={share === 0 ? "good" : "warn"}>
    <span className="font-normal">{text}</span>
  </Badge>
);

"use client";

import { Content, Root, Trigger } from "@radix-ui/react-popover";
import { type ReactNode, useState } from "react";

export function Popover({ label, children }: { label: ReactNode; children(close: () => void): ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Root open={isOpen} onOpenChange={setOpen}>
      <Trigger className="button">{label}</Trigger>
      {isOpen && (
        <Content
          aria-label="Choices"
          align="end"
          sideOffset={6}
          collisionPadding={12}
          className="card z-20 w-80 p-3 text-left whitespace-normal shadow-lg outline-none"
        >
          {children(() => setOpen(false))}
        </Content>
      )}
    </Root>
  );
}

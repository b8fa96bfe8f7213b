CREATE TABLE `team_rules` (
	`dimension` text NOT NULL,
	`value` text NOT NULL,
	`from_day` text NOT NULL,
	`team` text,
	PRIMARY KEY(`dimension`, `value`, `from_day`)
);
--> statement-breakpoint
CREATE TABLE `forgotten` (
	`dimension` text NOT NULL,
	`marker` text NOT NULL,
	PRIMARY KEY(`dimension`, `marker`)
);
--> statement-breakpoint
ALTER TABLE `tokens` ADD `user` text;
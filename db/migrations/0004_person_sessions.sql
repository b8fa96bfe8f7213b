CREATE TABLE `person_sessions` (
	`hash` text PRIMARY KEY NOT NULL,
	`email` text NOT NULL,
	`groups` text NOT NULL,
	`expires_at` integer NOT NULL
);

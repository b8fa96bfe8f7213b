INSERT INTO `deliveries` (`key`) SELECT 'budget:' || json_quote(`budget`) || ':' || `threshold` || ':' || `month` FROM `budget_alerts`;--> statement-breakpoint
DELETE FROM `settings` WHERE `key` = 'webhook_error';--> statement-breakpoint
DROP TABLE `budget_alerts`;
